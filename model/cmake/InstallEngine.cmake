# Installs the engine as the CMake package Moduscope, with the target Moduscope::Engine.

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Moduscope)
set(header_folder ${CMAKE_INSTALL_INCLUDEDIR}/moduscope)

set_target_properties(moduscope_engine PROPERTIES EXPORT_NAME Engine)
target_compile_features(moduscope_engine INTERFACE cxx_std_20)
install(TARGETS moduscope_engine EXPORT ModuscopeTargets
    ARCHIVE COMPONENT engine INCLUDES DESTINATION ${header_folder})
install(EXPORT ModuscopeTargets NAMESPACE Moduscope::
    DESTINATION ${package_folder} COMPONENT engine)

install(CODE "
    include(\"${CMAKE_CURRENT_LIST_DIR}/PublicHeaders.cmake\")
    install_public_headers(\"${PROJECT_SOURCE_DIR}\" \"${header_folder}\")" COMPONENT engine)

configure_file(${CMAKE_CURRENT_LIST_DIR}/ModuscopeConfig.cmake.in ModuscopeConfig.cmake @ONLY)
write_basic_package_version_file(ModuscopeConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES
    ${CMAKE_CURRENT_BINARY_DIR}/ModuscopeConfig.cmake
    ${CMAKE_CURRENT_BINARY_DIR}/ModuscopeConfigVersion.cmake
    ${CMAKE_CURRENT_LIST_DIR}/FindLibTorch.cmake
    DESTINATION ${package_folder} COMPONENT engine)
