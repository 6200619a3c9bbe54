# The suites that need no window, for ./dev sanitize. Nothing here is built or run by default.
set(document_suites cache document runs)
set(engine_suites ${document_suites} selectors sequences steps traversal)

# add_sanitized_suites(KIND SUITE...) makes KIND-tests, which `ctest -C KIND -R ^KIND` runs.
function(add_sanitized_suites kind)
    list(TRANSFORM ARGN REPLACE "(.+)" "../qt/*/\\1_test.cpp" OUTPUT_VARIABLE patterns)
    file(GLOB sources ${patterns})
    add_executable(${kind}-tests EXCLUDE_FROM_ALL ../qt/main.cpp ../qt/support.cpp ${sources})
    # The linter knows these files from their usual targets.
    set_target_properties(${kind}-tests PROPERTIES AUTOMOC ON EXPORT_COMPILE_COMMANDS OFF)
    target_link_libraries(${kind}-tests PRIVATE moduscope_document Qt6::Test Qt6::Widgets)
    target_precompile_headers(${kind}-tests PRIVATE <QtTest/QtTest> <filesystem>)
    foreach(suite IN LISTS ARGN)
        add_test(NAME ${kind}_${suite} COMMAND ${kind}-tests ${suite} CONFIGURATIONS ${kind})
        set_tests_properties(${kind}_${suite} PROPERTIES
            FIXTURES_REQUIRED generated
            ENVIRONMENT "TSAN_OPTIONS=suppressions='${CMAKE_CURRENT_SOURCE_DIR}/thread.supp';OMP_NUM_THREADS=1;QTEST_DISABLE_STACK_DUMP=1;MODUSCOPE_FIXTURES=${fixtures};MODUSCOPE_PYTHON=${MODUSCOPE_PYTHON};MODUSCOPE_HELPER=${helper}")
    endforeach()
endfunction()

# The preset `sanitize` has the flags.
add_sanitized_suites(address ${engine_suites})

# This one is built beside the usual engine, with a copy of the document that takes the library's
# place.
add_sanitized_suites(thread ${document_suites})
get_target_property(document_sources moduscope_document SOURCES)
list(FILTER document_sources INCLUDE REGEX "\\.(cpp|h)$")
list(FILTER document_sources EXCLUDE REGEX "/qrc_")
add_library(queued_calls OBJECT EXCLUDE_FROM_ALL queued_calls.cpp)
target_link_libraries(queued_calls PRIVATE Qt6::Core)
target_sources(thread-tests PRIVATE ${document_sources})
target_link_libraries(thread-tests PRIVATE queued_calls)
target_compile_options(thread-tests PRIVATE -fsanitize=thread -O1 -g1)
target_link_options(thread-tests PRIVATE -fsanitize=thread)
