# The comparisons with Python are pytest's: see tests/python.
add_test(NAME cli_version COMMAND moduscope-cli --version)
set_tests_properties(cli_version PROPERTIES PASS_REGULAR_EXPRESSION "Moduscope ${PROJECT_VERSION}")

add_test(NAME layering
    COMMAND ${MODUSCOPE_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/tools/layering.py ${MODUSCOPE_LAYERS})

find_package(LibTorch 2.11 REQUIRED)
add_executable(write-cpp-archives tools/write_cpp_archives.cpp)
target_link_libraries(write-cpp-archives PRIVATE LibTorch::LibTorch)
target_compile_options(write-cpp-archives PRIVATE -O0)

add_library(simulated-gpu MODULE)
add_folders(simulated-gpu simulated_gpu)
target_include_directories(simulated-gpu PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(simulated-gpu PRIVATE LibTorch::LibTorch)
target_compile_options(simulated-gpu PRIVATE -O0)
set_target_properties(simulated-gpu PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

foreach(name capture prompt)
    add_executable(${name}-bench bench/${name}_bench.cpp)
    target_link_libraries(${name}-bench PRIVATE moduscope_engine)
endforeach()

add_subdirectory(fuzz)

if(NOT MODUSCOPE_GUI)
    return()
endif()
find_package(Qt6 REQUIRED COMPONENTS Test)

# One executable holds all suites, since linking LibTorch and Qt is slow.
file(GLOB suites CONFIGURE_DEPENDS qt/*/*_test.cpp)
list(TRANSFORM suites REPLACE ".*/(.+)_test.cpp" "\\1")
add_executable(moduscope-tests)
add_folders(moduscope-tests qt)
add_dependencies(moduscope-tests moduscope)
set_target_properties(moduscope-tests PROPERTIES AUTOMOC ON)
target_link_libraries(moduscope-tests PRIVATE
    moduscope_identity moduscope_window Qt6::Test QCustomPlotQt6::QCustomPlotQt6)
target_precompile_headers(moduscope-tests PRIVATE <QtTest/QtTest> <qcustomplot.h> <filesystem>)

target_compile_options(moduscope-tests PRIVATE -O0)

add_executable(window-bench
    bench/review_bench.cpp bench/run_bench.cpp bench/stall_bench.cpp bench/window_bench.cpp)
target_link_libraries(window-bench PRIVATE
    moduscope_window Qt6::Test QCustomPlotQt6::QCustomPlotQt6)

set_target_properties(window-bench PROPERTIES UNITY_BUILD ${MODUSCOPE_UNITY})
optimise_less(window-bench)

set(fixtures ${CMAKE_CURRENT_BINARY_DIR}/fixtures)
set(helper ${CMAKE_CURRENT_SOURCE_DIR}/python/qt_helper.py)
add_test(NAME fixtures COMMAND ${MODUSCOPE_PYTHON} ${helper} generate ${fixtures})
set_tests_properties(fixtures PROPERTIES FIXTURES_SETUP generated)
# Suites run side by side, where OpenMP threads that spin while they wait take each other's cores.
foreach(suite IN LISTS suites)
    add_test(NAME ${suite} COMMAND moduscope-tests ${suite})
    set_tests_properties(${suite} PROPERTIES
        FIXTURES_REQUIRED generated
        TIMEOUT 300
        ENVIRONMENT "OMP_WAIT_POLICY=passive;QTEST_FUNCTION_TIMEOUT=1200000;QTEST_DISABLE_STACK_DUMP=1;MODUSCOPE_FIXTURES=${fixtures};MODUSCOPE_PYTHON=${MODUSCOPE_PYTHON};MODUSCOPE_HELPER=${helper}")
endforeach()

add_dependencies(moduscope-tests simulated-gpu)
set_tests_properties(gpu PROPERTIES
    ENVIRONMENT_MODIFICATION LD_PRELOAD=set:$<TARGET_FILE:simulated-gpu>)

# The label "all" is for `./dev test --all`: the tutorial downloads a model and trains it.
set_tests_properties(soak PROPERTIES LABELS all TIMEOUT 1200)
add_test(NAME tutorial_images COMMAND ${MODUSCOPE_PYTHON} -B
    ${PROJECT_SOURCE_DIR}/resources/demo/images.py ${fixtures}/fashion)
set_tests_properties(tutorial_images PROPERTIES FIXTURES_SETUP images LABELS all)
set_tests_properties(tutorial PROPERTIES
    FIXTURES_REQUIRED images LABELS all RUN_SERIAL ON TIMEOUT 1200
    ENVIRONMENT_MODIFICATION OMP_WAIT_POLICY=unset:)

add_subdirectory(sanitize)
