#include "model/core/cuda_library.h"

#include <ATen/detail/CUDAHooksInterface.h>

#include <dlfcn.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <filesystem>
#include <iostream>

namespace moduscope {
namespace {

std::atomic<bool> isCudaForgone;

bool driverHasDevice()
{
    constexpr int noDevice = 100;
    // This is the name by which CUDA's runtime looks for the driver.
    void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
    if (driver == nullptr)
        return false;
    const auto initialise = reinterpret_cast<int (*)(unsigned)>(dlsym(driver, "cuInit"));
    return initialise == nullptr || initialise(0) != noDevice;
}

bool loadCudaLibrary() noexcept
{
    const auto library = libTorchFolder() / "libtorch_cuda.so";
    if (std::error_code ignored; !std::filesystem::exists(library, ignored))
        return false;
    if (isCudaForgone || !driverHasDevice())
        return true;
    if (dlopen(library.c_str(), RTLD_LAZY) == nullptr)
        std::cerr << program_invocation_short_name << ": warning: no GPU can be used: " << dlerror()
                  << '\n';
    return at::detail::getCUDAHooks().hasCUDART();
}

} // namespace

std::filesystem::path libTorchFolder()
{
    std::array<char, PATH_MAX> folder{};
    void* cpu = dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD);
    // A relative path would lead to whatever the working folder has.
    return cpu != nullptr && dlinfo(cpu, RTLD_DI_ORIGIN, folder.data()) == 0 ? folder.data()
                                                                             : "/nonexistent";
}

bool loadCuda()
{
    static const bool hasLibrary = loadCudaLibrary();
    return hasLibrary;
}

void forgoCuda()
{
    isCudaForgone = true;
}

} // namespace moduscope
