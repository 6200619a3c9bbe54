#include "model/core/cuda_library.h"

#include <ATen/detail/CUDAHooksInterface.h>

#include <dlfcn.h>

#include <array>
#include <cerrno>
#include <climits>
#include <filesystem>
#include <iostream>

namespace moduscope {
namespace {

bool loadCudaLibrary() noexcept
{
    std::array<char, PATH_MAX> folder{};
    void* cpu = dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD);
    if (cpu == nullptr || dlinfo(cpu, RTLD_DI_ORIGIN, folder.data()) != 0)
        return false;
    const auto library = std::filesystem::path(folder.data()) / "libtorch_cuda.so";
    if (std::error_code ignored; !std::filesystem::exists(library, ignored))
        return false;
    // This is the name by which CUDA's runtime looks for the driver.
    if (dlopen("libcuda.so.1", RTLD_LAZY) == nullptr)
        return true;
    if (dlopen(library.c_str(), RTLD_LAZY) == nullptr)
        std::cerr << program_invocation_short_name << ": warning: no GPU can be used: " << dlerror()
                  << '\n';
    return at::detail::getCUDAHooks().hasCUDART();
}

// Not on first use, since LibTorch looks for its CUDA library only once.
const bool hasCudaLibrary = loadCudaLibrary();

} // namespace

bool libTorchHasCuda()
{
    return hasCudaLibrary;
}

} // namespace moduscope
