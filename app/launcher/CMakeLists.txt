# The programs as they are installed: a launcher under each name, and the program as a module that
# it loads. Those in build/bin find LibTorch by an RPATH, which holds only on this machine.

find_package(LibTorch 2.11 REQUIRED)
set(module_folder ${CMAKE_INSTALL_LIBDIR}/moduscope)
file(RELATIVE_PATH module_folder_from_bin
    ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/moduscope)
# build/bin is for programs that run where they are.
unset(CMAKE_RUNTIME_OUTPUT_DIRECTORY)

add_custom_target(installable)
add_dependencies(installable moduscope_engine)

# It takes the few files that it needs from the engine, since linking that would bring LibTorch.
add_library(moduscope_launcher OBJECT libtorch_search.cpp main.cpp
    ${PROJECT_SOURCE_DIR}/model/base/text.cpp
    ${PROJECT_SOURCE_DIR}/model/base/environments.cpp
    ${PROJECT_SOURCE_DIR}/model/base/process.cpp)
target_include_directories(moduscope_launcher PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(moduscope_launcher PRIVATE
    LIBTORCH_VERSION="${LibTorch_VERSION}" MODULE_FOLDER="${module_folder_from_bin}")

# conda's LibTorch brings a newer C++ library, which cannot load once the system's has.
check_linker_flag(CXX "-static-libstdc++;-static-libgcc" MODUSCOPE_HAS_STATIC_RUNTIME)
if(MODUSCOPE_HAS_STATIC_RUNTIME)
    target_link_options(moduscope_launcher INTERFACE
        -static-libstdc++ -static-libgcc LINKER:--gc-sections)
endif()

function(install_program program)
    add_executable(${program}-launcher)
    target_link_libraries(${program}-launcher PRIVATE moduscope_launcher ${CMAKE_DL_LIBS})

    add_library(${program}-module MODULE)
    target_link_libraries(${program}-module PRIVATE ${program}-code)
    # As in an executable, its calls go to its own functions, and none may be missing.
    target_link_options(${program}-module PRIVATE LINKER:-Bsymbolic-functions,--no-undefined)
    set_target_properties(${program}-module PROPERTIES PREFIX "")

    set_target_properties(${program}-launcher ${program}-module PROPERTIES OUTPUT_NAME ${program})
    add_dependencies(installable ${program}-launcher ${program}-module)
    install(TARGETS ${program}-launcher COMPONENT programs)
    install(TARGETS ${program}-module DESTINATION ${module_folder} COMPONENT programs)
endfunction()

install_program(moduscope-cli)
if(MODUSCOPE_GUI)
    install_program(moduscope)

    add_executable(show-notice show_notice.cpp)
    target_link_libraries(show-notice PRIVATE moduscope_identity Qt6::Widgets)
    add_dependencies(installable show-notice)
    install(TARGETS show-notice DESTINATION ${module_folder} COMPONENT programs)
endif()

file(CONFIGURE OUTPUT libtorch-path CONTENT "@LibTorch_PREFIX@\n" @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/libtorch-path
    DESTINATION ${module_folder} COMPONENT this-machine)
