#pragma once

#include "model/base/text.h"

#include <filesystem>
#include <functional>

namespace moduscope::launcher {

/// Looks for one release of LibTorch, since its C++ interface changes with each.
class LibTorchSearch {
public:
    /// Is given a folder of libraries. Throws Error if they are of no use, and the search goes on.
    using Loader = std::function<void(const std::filesystem::path& libraries)>;

    LibTorchSearch(std::string version, Loader load);

    /// Tries the places that docs/install.md lists, until one loads. `ownFolder` has the record of
    /// the LibTorch that was built with. Throws Error saying what was found and how to get it.
    void run(const std::filesystem::path& ownFolder);

private:
    /// `root` is what TORCH_ROOT may be: a torch folder, a LibTorch zip or an environment.
    bool tryRoot(const std::filesystem::path& root);
    bool tryFolder(const std::filesystem::path& folder);
    bool tryRecord(const std::filesystem::path& file);
    void noteFinding(const std::string& finding);

    std::string m_version;
    Loader m_load;
    /// Why each LibTorch that was there would not do.
    Strings m_findings;
};

} // namespace moduscope::launcher
