#pragma once

// Where PyTorch may be installed. The launcher shares this, so it must not need LibTorch.

#include <filesystem>
#include <vector>

namespace moduscope {

/// Empty if the environment variable is not set.
std::filesystem::path pathFromVariable(const char* name);

/// Moduscope's folder under an XDG variable, or under `inHome` without it. Empty with no home.
std::filesystem::path userFolder(const char* variable, const char* inHome);

/// The virtual environment, then the conda one, where they are active.
std::vector<std::filesystem::path> activeEnvironments();

/// The one in the user's cache, which `./dev` makes. It need not exist.
std::filesystem::path ownEnvironment();

/// The folder of an environment's torch package. Empty if it has none.
std::filesystem::path torchFolderIn(const std::filesystem::path& environment);

} // namespace moduscope
