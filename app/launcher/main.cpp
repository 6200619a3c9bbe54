// What is installed as bin/moduscope and bin/moduscope-cli. It loads the user's LibTorch and then
// the program, which is a module of the same name. Setting LD_LIBRARY_PATH instead would reach the
// Python of an import too, would let a conda environment replace Qt, and would leave errors to the
// dynamic linker.

#include "app/launcher/libtorch_search.h"
#include "model/base/error.h"

#include <dlfcn.h>
#include <unistd.h>

#include <iostream>

namespace moduscope::launcher {
namespace {

namespace fs = std::filesystem;

constexpr int badInput = 2;

using Main = int (*)(int, char**);

/// Once it is loaded, it answers the module's need for a library of this name.
void loadLibTorch(const fs::path& libraries)
{
    if (dlopen((libraries / "libtorch_cpu.so").c_str(), RTLD_LAZY) == nullptr)
        fail("does not load: ", dlerror());
}

Main loadProgram(const fs::path& folder, const std::string& program)
{
    const fs::path file = folder / (program + ".so");
    if (!fs::exists(file))
        fail("the installation is incomplete: ", file.string(), " is missing");
    fs::path libraries;
    LibTorchSearch(LIBTORCH_VERSION, [&](const fs::path& found) {
        loadLibTorch(found);
        libraries = found;
    }).run(folder);
    // Binding every symbol now makes a LibTorch that does not fit a message, not a later crash.
    void* module = dlopen(file.c_str(), RTLD_NOW | RTLD_GLOBAL);
    void* entry = module != nullptr ? dlsym(module, "main") : nullptr;
    if (entry == nullptr)
        fail("cannot start with the LibTorch in ", libraries.string(), ": ", dlerror());
    return reinterpret_cast<Main>(entry);
}

int run(int argc, char** argv)
{
    // The desktop entry passes this, since nobody sees stderr there.
    const bool isFromDesktop = argc > 1 && std::string_view(argv[1]) == "--from-desktop";
    if (isFromDesktop) {
        argv[1] = argv[0];
        ++argv;
        --argc;
    }
    std::string program = "moduscope";
    fs::path folder;
    Main start = nullptr;
    try {
        const fs::path self = fs::read_symlink("/proc/self/exe");
        program = self.filename();
        folder = (self.parent_path() / MODULE_FOLDER).lexically_normal();
        start = loadProgram(folder, program);
    } catch (const std::exception& exception) {
        std::cerr << program << ": " << exception.what() << '\n';
        if (const fs::path notice = folder / "show-notice"; isFromDesktop && !folder.empty())
            execl(notice.c_str(), notice.c_str(), exception.what(), nullptr);
        return badInput;
    }
    return start(argc, argv);
}

} // namespace
} // namespace moduscope::launcher

int main(int argc, char** argv)
{
    return moduscope::launcher::run(argc, argv);
}
