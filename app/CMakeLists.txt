find_package(CLI11 2.1 REQUIRED)
find_package(nlohmann_json REQUIRED)

# Each program's code is a library of objects, which the launcher's modules are linked from too.
add_library(moduscope-cli-code OBJECT)
add_folders(moduscope-cli-code cli)
optimise_less(moduscope-cli-code)
target_link_libraries(moduscope-cli-code
    PUBLIC moduscope_engine PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(moduscope-cli-code PRIVATE MODUSCOPE_VERSION="${PROJECT_VERSION}"
    MODUSCOPE_HAS_WINDOW=$<IF:$<BOOL:${MODUSCOPE_GUI}>,true,false>)
add_executable(moduscope-cli)
target_link_libraries(moduscope-cli PRIVATE moduscope-cli-code)

if(MODUSCOPE_GUI)
    # A library, so that the tests drive the very window that users get.
    add_library(moduscope_window STATIC
        gui/file_commands.cpp gui/main_window.cpp gui/main_window_menus.cpp gui/session.cpp)
    set_target_properties(moduscope_window PROPERTIES AUTOMOC ON UNITY_BUILD ${MODUSCOPE_UNITY})
    target_link_libraries(moduscope_window PUBLIC moduscope_widgets)
    target_compile_definitions(moduscope_window PUBLIC MODUSCOPE_VERSION="${PROJECT_VERSION}")

    # Apart from the window, because the launcher's notice needs it without LibTorch.
    qt_add_resources(icon_resources ${PROJECT_SOURCE_DIR}/resources/desktop/icon.qrc)
    add_library(moduscope_identity STATIC gui/desktop_identity.cpp ${icon_resources})
    target_include_directories(moduscope_identity PUBLIC ${PROJECT_SOURCE_DIR})
    target_link_libraries(moduscope_identity PRIVATE Qt6::Gui)

    add_library(moduscope-code OBJECT gui/draw_matrix.cpp gui/main.cpp)
    target_link_libraries(moduscope-code PUBLIC moduscope_identity moduscope_window)
    set_target_properties(moduscope-code PROPERTIES UNITY_BUILD ${MODUSCOPE_UNITY})
    optimise_less(moduscope_window moduscope-code)
    add_executable(moduscope)
    target_link_libraries(moduscope PRIVATE moduscope-code)
endif()

if(MODUSCOPE_INSTALL)
    add_subdirectory(launcher)
endif()
