cmake_minimum_required(VERSION 3.22)
project(Moduscope VERSION 0.1.0 LANGUAGES CXX)

option(MODUSCOPE_GUI "Build the window, which needs Qt 6 and QCustomPlot" ON)
option(MODUSCOPE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(MODUSCOPE_INSTALL "Build what cmake --install and cpack need" ${PROJECT_IS_TOP_LEVEL})

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/model/cmake)
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    # These settings let checkouts in different folders share results, precompiled headers too.
    set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
        CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
        ${CCACHE_PROGRAM})
endif()

# Designated initialisers leave members at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)

include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=lld MODUSCOPE_HAS_LLD)
if(MODUSCOPE_HAS_LLD)
    add_link_options(-fuse-ld=lld)
endif()
include(Sources)

if(MODUSCOPE_GUI)
    find_package(Qt6 6.4 REQUIRED COMPONENTS DBus PrintSupport Svg Widgets)
    find_package(QCustomPlotQt6 REQUIRED)
endif()

include(GNUInstallDirs)
add_subdirectory(model)
if(MODUSCOPE_GUI)
    add_subdirectory(model/document)
    add_subdirectory(widgets)
endif()
add_subdirectory(app)

if(MODUSCOPE_INSTALL)
    add_subdirectory(resources)
    include(resources/package/Package.cmake)
endif()

if(MODUSCOPE_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
