# The .deb. It holds the component "programs", and so nothing about the machine that built it.

find_package(LibTorch 2.11 REQUIRED)

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} ${PROJECT_NAME} programs /)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/Maintainer.cmake)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "inspector for PyTorch models")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "\
Moduscope opens checkpoints, safetensors, torch.export and TorchScript files,
to look at their weights, freeze and transform layers, evaluate and export.

It needs the LibTorch of PyTorch ${LibTorch_VERSION}, which is not in this package.
If it finds none, it says how to get it.")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS python3-venv)
if(MODUSCOPE_GUI)
    # Qt loads these as it runs, so dpkg-shlibdeps cannot see them.
    set(CPACK_DEBIAN_PACKAGE_DEPENDS qt6-qpa-plugins)
    string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS
        ", graphviz, desktop-file-utils, shared-mime-info, hicolor-icon-theme")
endif()

include(CPack)
