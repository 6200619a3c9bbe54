#include "model/data/files/folder_walk.h"

#include "model/data/sound/sound.h"

#include <algorithm>

namespace moduscope {

namespace fs = std::filesystem;

namespace {

bool isHidden(const fs::path& path)
{
    const std::string name = path.filename();
    return name.starts_with('.') || name == "__MACOSX" || name == "__pycache__";
}

} // namespace

std::vector<fs::directory_entry> sortedEntries(const fs::path& folder)
{
    std::vector<fs::directory_entry> entries;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
        if (!isHidden(entry.path()))
            entries.push_back(entry);
    }
    std::sort(entries.begin(), entries.end());
    return entries;
}

bool isNamedLikeSample(std::string_view name)
{
    return isNamedLikeImage(name) || isNamedLikeSound(name);
}

Strings FolderWalk::filesIn(const fs::path& relative)
{
    Strings files;
    add(relative, relative.empty() ? std::set<fs::path>() : std::set{fs::canonical(root)}, files);
    return files;
}

void FolderWalk::add(const fs::path& relative, std::set<fs::path> open, Strings& files)
{
    if (!open.insert(fs::canonical(root / relative)).second)
        return;
    visited.push_back(root / relative);
    std::vector<fs::path> subfolders;
    for (const fs::directory_entry& entry : sortedEntries(root / relative)) {
        const fs::path path = relative / entry.path().filename();
        if (std::error_code ignored; entry.is_directory(ignored))
            subfolders.push_back(path);
        else if (isWanted(path.native()))
            files.push_back(path);
        else
            others.push_back(path);
    }
    for (const fs::path& subfolder : subfolders)
        add(subfolder, open, files);
}

} // namespace moduscope
