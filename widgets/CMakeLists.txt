add_library(moduscope_widgets STATIC)
add_folders(moduscope_widgets ${CMAKE_CURRENT_SOURCE_DIR})
optimise_less(moduscope_widgets)
set_target_properties(moduscope_widgets PROPERTIES AUTOMOC ON)
target_link_libraries(moduscope_widgets
    PUBLIC moduscope_document Qt6::Widgets
    PRIVATE QCustomPlotQt6::QCustomPlotQt6)
target_precompile_headers(moduscope_widgets PRIVATE
    <QtWidgets/QtWidgets> <qcustomplot.h> <filesystem> <sstream> <stop_token>)

# The manual is compiled in, so that it matches the program wherever that is.
set(root ${PROJECT_SOURCE_DIR})
file(GLOB manual CONFIGURE_DEPENDS
    ${root}/README.md ${root}/CHANGELOG.md ${root}/docs/*.md ${root}/docs/images/*
    ${root}/docs/example/*.cpp ${root}/resources/demo/NOTICE.txt)
qt_add_resources(moduscope_widgets manual PREFIX /manual BASE ${root} FILES ${manual})
