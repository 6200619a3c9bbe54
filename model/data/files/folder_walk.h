#pragma once

#include "model/base/text.h"
#include "model/image/image.h"

#include <filesystem>
#include <set>

namespace moduscope {

/// Without those that systems hide.
std::vector<std::filesystem::directory_entry> sortedEntries(const std::filesystem::path& folder);

/// The name of an image or of a sound.
bool isNamedLikeSample(std::string_view name);

/// Finds the files of one kind below a folder, by their paths from it.
struct FolderWalk {
    /// A folder's own files come before those of its subfolders.
    Strings filesIn(const std::filesystem::path& relative);

    std::filesystem::path root;
    bool (*isWanted)(std::string_view name) = isNamedLikeImage;
    Strings others;
    /// The folders that it has been through.
    Strings visited;

private:
    /// `open` guards against link cycles.
    void add(const std::filesystem::path& relative, std::set<std::filesystem::path> open,
             Strings& files);
};

} // namespace moduscope
