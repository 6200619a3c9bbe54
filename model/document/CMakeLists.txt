add_library(moduscope_document STATIC)
add_folders(moduscope_document ${CMAKE_CURRENT_SOURCE_DIR})
optimise_less(moduscope_document)
set_target_properties(moduscope_document PROPERTIES AUTOMOC ON)
target_link_libraries(moduscope_document PUBLIC moduscope_engine Qt6::Gui)

qt_add_big_resources(demo_resources ${PROJECT_SOURCE_DIR}/resources/demo/demo.qrc)
target_sources(moduscope_document PRIVATE ${demo_resources})
