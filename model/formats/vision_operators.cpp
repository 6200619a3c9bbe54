#include "model/formats/vision_operators.h"

#include "model/base/text.h"
#include "model/core/cuda_library.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>

namespace moduscope {
namespace {

/// torchvision's library is linked with libtorch_python.so, which loads only into Python, though it
/// uses nothing of it. An empty library of that name satisfies the loader.
bool standInForPython()
{
    static constexpr auto library = std::to_array<uint8_t>({
#include "empty_library.inc"
    });
    // It stays open, or the loader would take the next file of this number for the same.
    const int file = memfd_create("libtorch_python.so", MFD_CLOEXEC);
    return write(file, library.data(), library.size()) == std::ssize(library)
        && dlopen(concat("/proc/self/fd/", file).c_str(), RTLD_LAZY) != nullptr;
}

std::string loadVisionLibrary()
{
    const std::filesystem::path torch = libTorchFolder();
    for (const char* name : {"_C_stable.so", "_C.so"}) {
        const std::filesystem::path library = torch / "../../torchvision" / name;
        if (std::error_code ignored; !std::filesystem::exists(library, ignored))
            continue;
        // It has no path to LibTorch's other libraries, which this one loads.
        if (standInForPython() && dlopen((torch / "libtorch.so").c_str(), RTLD_LAZY) != nullptr
            && dlopen(library.c_str(), RTLD_LAZY) != nullptr)
            return {};
        const char* cause = dlerror();
        return concat("torchvision's library does not load: ", cause != nullptr ? cause : name);
    }
    return "it needs torchvision; install that beside the PyTorch that Moduscope uses";
}

} // namespace

std::string_view loadVisionOperators()
{
    static const std::string obstacle = loadVisionLibrary();
    return obstacle;
}

} // namespace moduscope
