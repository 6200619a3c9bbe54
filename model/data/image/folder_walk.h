#pragma once

#include "model/base/text.h"

#include <filesystem>
#include <set>

namespace moduscope {

/// Without those that systems hide.
std::vector<std::filesystem::directory_entry> sortedEntries(const std::filesystem::path& folder);

/// Adds the files below `root / relative`, by their paths from `root`. A folder's own come before
/// those of its subfolders. `open` guards against link cycles.
void findImages(const std::filesystem::path& root, const std::filesystem::path& relative,
                std::set<std::filesystem::path> open, Strings& images, Strings& others,
                Strings& visited);

} // namespace moduscope
