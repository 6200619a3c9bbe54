# How Moduscope's own targets get their sources. docs/development.md gives the reasons.

option(MODUSCOPE_UNITY "Compile the files of each folder together, which a first build needs to be fast" ON)

# add_folders(TARGET FOLDER...) gives the target every C++ file in and below the folders. Those of
# one folder are compiled as one unit, so their private names must differ.
function(add_folders target)
    list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE source_patterns)
    list(TRANSFORM ARGN APPEND /*.h OUTPUT_VARIABLE header_patterns)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${source_patterns})
    file(GLOB_RECURSE headers ${header_patterns})
    target_sources(${target} PRIVATE ${sources} ${headers})
    foreach(source IN LISTS sources)
        cmake_path(GET source PARENT_PATH folder)
        cmake_path(GET folder FILENAME group)
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endforeach()
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${MODUSCOPE_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()

# For code whose time goes into LibTorch or Qt, and not into its own loops.
function(optimise_less)
    foreach(target IN LISTS ARGN)
        target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
    endforeach()
endfunction()
