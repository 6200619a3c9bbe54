# What is installed beside the programs: the manual, and what a desktop needs to offer them.

set(doc_folder ${CMAKE_INSTALL_DATAROOTDIR}/doc/moduscope)
install(FILES ${PROJECT_SOURCE_DIR}/README.md package/copyright package/BOOTSTRAP-ICONS.txt
    DESTINATION ${doc_folder} COMPONENT programs)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION ${doc_folder} COMPONENT programs)
# Where the README's link expects it.
install(FILES demo/NOTICE.txt DESTINATION ${doc_folder}/resources/demo COMPONENT programs)

if(NOT MODUSCOPE_GUI)
    return()
endif()

set(share ${CMAKE_INSTALL_DATAROOTDIR})
install(FILES desktop/moduscope.desktop DESTINATION ${share}/applications COMPONENT programs)
install(FILES desktop/moduscope.xml DESTINATION ${share}/mime/packages COMPONENT programs)
install(FILES desktop/moduscope.svg
    DESTINATION ${share}/icons/hicolor/scalable/apps COMPONENT programs)
install(FILES desktop/moduscope.png
    DESTINATION ${share}/icons/hicolor/128x128/apps COMPONENT programs)

# Desktops read caches, not these files. A package manager refreshes them by itself, and a system
# without the two tools has no desktop to tell.
install(CODE "set(share \"${share}\")" COMPONENT this-machine)
install(CODE [[
    if("$ENV{DESTDIR}" STREQUAL "")
        cmake_path(ABSOLUTE_PATH share BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}")
        execute_process(COMMAND update-mime-database "${share}/mime" OUTPUT_QUIET ERROR_QUIET)
        execute_process(COMMAND update-desktop-database "${share}/applications" ERROR_QUIET)
    endif()
]] COMPONENT this-machine)
