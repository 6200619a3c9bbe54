add_library(moduscope_widgets STATIC)
add_folders(moduscope_widgets ${CMAKE_CURRENT_SOURCE_DIR})
optimise_less(moduscope_widgets)
set_target_properties(moduscope_widgets PROPERTIES AUTOMOC ON)
target_link_libraries(moduscope_widgets
    PUBLIC moduscope_document Qt6::Widgets
    PRIVATE Qt6::DBus Qt6::Svg QCustomPlotQt6::QCustomPlotQt6)
target_precompile_headers(moduscope_widgets PRIVATE
    <QtWidgets/QtWidgets> <qcustomplot.h> <filesystem> <sstream> <stop_token>)

# The manual is compiled in, so that it matches the program wherever that is.
set(root ${PROJECT_SOURCE_DIR})
file(GLOB manual CONFIGURE_DEPENDS
    ${root}/README.md ${root}/CHANGELOG.md ${root}/CONTRIBUTING.md ${root}/docs/*.md
    ${root}/docs/guides/*.md ${root}/docs/reference/*.md ${root}/docs/images/*
    ${root}/docs/example/*.cpp ${root}/resources/demo/NOTICE.txt)
qt_add_resources(moduscope_widgets manual PREFIX /manual BASE ${root} FILES ${manual})

# So are all of Bootstrap Icons, so that using another one takes no more than its name.
find_path(MODUSCOPE_ICONS folder2-open.svg REQUIRED
    PATHS /usr/share /usr/local/share PATH_SUFFIXES bootstrap-icons/svg bootstrap-icons
    DOC "The folder with the SVG files of Bootstrap Icons 1.10 or newer")
file(GLOB icons ${MODUSCOPE_ICONS}/*.svg)
set(icon_list)
foreach(path IN LISTS icons)
    cmake_path(GET path FILENAME name)
    string(APPEND icon_list "<file alias=\"${name}\">${path}</file>\n")
endforeach()
file(CONFIGURE OUTPUT icons.qrc CONTENT "<RCC><qresource prefix=\"/icons\">\n${icon_list}</qresource></RCC>\n")
qt_add_resources(icon_sources ${CMAKE_CURRENT_BINARY_DIR}/icons.qrc)
target_sources(moduscope_widgets PRIVATE ${icon_sources})
