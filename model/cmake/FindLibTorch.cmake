# Defines the target LibTorch::LibTorch, and LibTorch_PREFIX, the folder that holds its lib/.
#
# The libraries are imported directly, because TorchConfig.cmake asks for a CUDA toolkit that
# running on a GPU does not need. Looked at in this order: TORCH_ROOT (a wheel's torch folder, an
# unpacked LibTorch zip or a conda prefix), the environment that ./dev makes, and python3.

if(DEFINED ENV{XDG_CACHE_HOME})
    set(_cache $ENV{XDG_CACHE_HOME})
else()
    set(_cache $ENV{HOME}/.cache)
endif()
find_program(MODUSCOPE_PYTHON python3 HINTS ${_cache}/moduscope/venv/bin
    DOC "The Python that has torch, for the tests")

set(TORCH_ROOT "$ENV{TORCH_ROOT}" CACHE PATH "Where LibTorch is")
set(_root ${TORCH_ROOT})
if(NOT _root AND MODUSCOPE_PYTHON)
    execute_process(
        COMMAND ${MODUSCOPE_PYTHON} -c
            "import importlib.util as u; print(u.find_spec('torch').submodule_search_locations[0])"
        OUTPUT_VARIABLE _root OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
file(GLOB _sites ${_root}/lib/python3*/site-packages/torch)

# Not cached, so that changing TORCH_ROOT takes effect.
find_path(LibTorch_INCLUDE_DIR ATen/core/Tensor.h
    PATHS ${_root} ${_sites} PATH_SUFFIXES include NO_DEFAULT_PATH NO_CACHE)
foreach(_name c10 torch_cpu)
    find_library(LibTorch_${_name} ${_name}
        PATHS ${_root} ${_sites} PATH_SUFFIXES lib NO_DEFAULT_PATH NO_CACHE)
endforeach()

set(_header ${LibTorch_INCLUDE_DIR}/torch/headeronly/version.h)
if(EXISTS ${_header})
    file(STRINGS ${_header} _lines REGEX "define TORCH_VERSION_(MAJOR|MINOR|PATCH) ")
    string(REGEX MATCHALL "[0-9]+" _numbers "${_lines}")
    list(JOIN _numbers . LibTorch_VERSION)
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(LibTorch
    REQUIRED_VARS LibTorch_torch_cpu LibTorch_c10 LibTorch_INCLUDE_DIR LibTorch_VERSION
    VERSION_VAR LibTorch_VERSION
    REASON_FAILURE_MESSAGE "Run ./dev build, which installs it, or set TORCH_ROOT.")

get_filename_component(LibTorch_PREFIX "${LibTorch_torch_cpu}/../.." ABSOLUTE)

if(LibTorch_FOUND AND NOT TARGET LibTorch::LibTorch)
    add_library(LibTorch::LibTorch INTERFACE IMPORTED GLOBAL)
    target_include_directories(LibTorch::LibTorch INTERFACE
        ${LibTorch_INCLUDE_DIR} ${LibTorch_INCLUDE_DIR}/torch/csrc/api/include)
    target_link_libraries(LibTorch::LibTorch INTERFACE ${LibTorch_torch_cpu} ${LibTorch_c10})
    # The libraries find their own dependencies at run time. The engine loads libtorch_cuda itself.
    target_link_options(LibTorch::LibTorch INTERFACE LINKER:--allow-shlib-undefined)
endif()
