find_package(LibTorch 2.11 REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(PNG REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libexif REQUIRED IMPORTED_TARGET GLOBAL libexif)
pkg_check_modules(magick REQUIRED IMPORTED_TARGET GLOBAL GraphicsMagick)
pkg_check_modules(webp REQUIRED IMPORTED_TARGET GLOBAL libwebp libwebpdemux)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET GLOBAL libzip)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET GLOBAL yaml-cpp)
pkg_check_modules(sound REQUIRED IMPORTED_TARGET GLOBAL sndfile>=1.1 soxr)
pkg_check_modules(turbojpeg REQUIRED IMPORTED_TARGET GLOBAL libturbojpeg)

# From the bottom up. A layer may include only those before it, which the test `layering` checks.
set(layers base core graph runtime image formats inspect capture transforms import data eval
    language tuning diagnosis compression handoff project)
set(MODUSCOPE_LAYERS ${layers} PARENT_SCOPE)

# The layers make one library. Torch is PRIVATE: the public headers have none of it.
add_library(moduscope_engine STATIC)
set(libraries ICU::uc OpenSSL::Crypto PNG::PNG PkgConfig::libexif PkgConfig::libzip
    PkgConfig::magick PkgConfig::sound PkgConfig::turbojpeg PkgConfig::webp PkgConfig::yaml
    ZLIB::ZLIB LibTorch::LibTorch)
target_include_directories(moduscope_engine PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(moduscope_engine PUBLIC Threads::Threads ${CMAKE_DL_LIBS} PRIVATE ${libraries})

foreach(layer IN LISTS layers)
    add_library(moduscope_${layer} OBJECT)
    add_folders(moduscope_${layer} ${layer})
    target_include_directories(moduscope_${layer} PRIVATE ${PROJECT_SOURCE_DIR})
    target_link_libraries(moduscope_${layer} PRIVATE ${libraries} nlohmann_json::nlohmann_json)
    target_compile_options(moduscope_${layer} PRIVATE -fopenmp-simd)
    target_sources(moduscope_engine PRIVATE $<TARGET_OBJECTS:moduscope_${layer}>)
    if(layer STREQUAL base)
        target_precompile_headers(moduscope_base PRIVATE
            <ATen/core/Tensor.h> <ATen/core/dispatch/Dispatcher.h> <nlohmann/json.hpp>
            <filesystem> <fstream> <regex> <stop_token> <thread>)
    else()
        target_precompile_headers(moduscope_${layer} REUSE_FROM moduscope_base)
    endif()
endforeach()
optimise_less(moduscope_graph moduscope_formats moduscope_transforms moduscope_import
    moduscope_language moduscope_tuning moduscope_handoff moduscope_project)

# The importer is compiled in, so the programs need no files beside them.
set(importer ${PROJECT_SOURCE_DIR}/resources/importer)
file(GLOB importer_names CONFIGURE_DEPENDS RELATIVE ${importer} ${importer}/*.py
    ${importer}/moduscope/*.py)
foreach(name IN LISTS importer_names)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${importer}/${name})
    file(READ ${importer}/${name} text)
    string(APPEND importer_files "{\"${name}\", R\"python(${text})python\"},\n")
endforeach()
file(CONFIGURE OUTPUT importer_files.inc CONTENT "@importer_files@" @ONLY)
target_include_directories(moduscope_import PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# So is the index by which checkpoints are recognised.
set(architecture_index ${PROJECT_SOURCE_DIR}/resources/architectures/index.tsv)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${architecture_index})
file(READ ${architecture_index} text)
file(CONFIGURE OUTPUT architecture_index.inc CONTENT "R\"index(@text@)index\"" @ONLY)

# An empty library, for which formats/vision_operators.cpp gives the reason.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -shared -nostdlib -s -Wl,-soname,libtorch_python.so
    -x c++ /dev/null -o ${CMAKE_CURRENT_BINARY_DIR}/empty_library COMMAND_ERROR_IS_FATAL ANY)
file(READ ${CMAKE_CURRENT_BINARY_DIR}/empty_library text HEX)
string(REGEX REPLACE "(..)" "0x\\1," text ${text})
file(CONFIGURE OUTPUT empty_library.inc CONTENT "@text@" @ONLY)
target_include_directories(moduscope_formats PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# The script that every exported plan is made from.
set(plan_template ${PROJECT_SOURCE_DIR}/resources/plan/template.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${plan_template})
file(READ ${plan_template} text)
file(CONFIGURE OUTPUT plan_template.inc CONTENT "R\"python(@text@)python\"" @ONLY)
target_include_directories(moduscope_handoff PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

if(MODUSCOPE_INSTALL)
    include(InstallEngine)
endif()
