find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

add_library(fuzz_targets OBJECT bundle.cpp targets.cpp)
target_link_libraries(fuzz_targets PUBLIC moduscope_engine ZLIB::ZLIB)
target_compile_definitions(fuzz_targets PRIVATE
    MODUSCOPE_FUZZ_MODEL="${CMAKE_CURRENT_SOURCE_DIR}/model.pt2")

add_executable(fuzz-replay replay.cpp)
target_link_libraries(fuzz-replay PRIVATE fuzz_targets)
add_test(NAME fuzz_regressions COMMAND fuzz-replay ${CMAKE_CURRENT_SOURCE_DIR}/regressions)

# It links only in the preset `sanitize`, but the linter needs its compile commands everywhere.
add_executable(moduscope-fuzz EXCLUDE_FROM_ALL fuzzer.cpp json_mutation.cpp)
target_link_libraries(moduscope-fuzz PRIVATE fuzz_targets nlohmann_json::nlohmann_json)
target_link_options(moduscope-fuzz PRIVATE -fsanitize=fuzzer)
# Otherwise an input would be kept for what its mutation did.
target_compile_options(moduscope-fuzz PRIVATE
    $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=fuzzer-no-link,address,undefined>)
