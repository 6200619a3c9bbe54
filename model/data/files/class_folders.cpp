#include "model/data/files/class_folders.h"

#include "model/base/files.h"
#include "model/data/files/file_list.h"
#include "model/data/files/folder_walk.h"
#include "model/data/image/image_set.h"
#include "model/data/labels/class_mapping.h"
#include "model/data/sound/sound_files.h"

#include <algorithm>

namespace moduscope {
namespace {

namespace fs = std::filesystem;

struct ClassFolder {
    std::string name;
    /// Relative to the data set's folder.
    Strings files;
};

/// "; cat/1.gz is a gzip archive", or nothing.
std::string describeFirst(const fs::path& root, const Strings& files)
{
    std::error_code ignored;
    if (files.empty() || fs::file_size(root / files.front(), ignored) == 0 || ignored)
        return {};
    const std::string kind = describeForeign(readStart(root / files.front(), 512));
    return kind.empty() ? "" : concat("; ", files.front(), " is ", kind);
}

/// Spectrograms may lie beside their sounds, so where there are both the model decides.
bool holdsSound(const DataRequest& request)
{
    FolderWalk walk{request.path, isNamedLikeSample};
    Strings files;
    for (const fs::directory_entry& entry : sortedEntries(request.path)) {
        if (std::error_code ignored; files.empty() && entry.is_directory(ignored))
            files = walk.filesIn(entry.path().filename());
    }
    if (files.empty())
        files = walk.filesIn({});
    return std::ranges::any_of(files, isNamedLikeSound)
        && (std::ranges::all_of(files, isNamedLikeSound) || !takesImages(request.network));
}

/// `Files` is ImageFiles or SoundFiles.
template <typename Files> class ClassFolders : public Files {
public:
    explicit ClassFolders(const DataRequest& request)
    {
        m_path = this->m_folder = request.path;
        const std::vector<ClassFolder> folders = findClassFolders(request.progress);
        if (!folders.empty())
            takeClasses(folders, request);
        this->prepare(request);
    }

private:
    using Files::m_notes, Files::m_path, Files::m_sources, Files::m_warnings;

    void takeClasses(const std::vector<ClassFolder>& folders, const DataRequest& request)
    {
        LabelTally tally(LabelStyle::Folders);
        for (const ClassFolder& folder : folders) {
            std::ranges::copy(folder.files, std::back_inserter(this->m_files));
            this->m_labels.resize(this->m_files.size(),
                                  tally.add(folder.name, 0, std::ssize(folder.files)));
        }
        const ClassNames names = namesFor(folders, request);
        this->adopt(
            mapLabels(tally, {m_path, request.network, request.options, names, request.progress}));
    }

    /// If there are none, the folder's own files become the samples.
    std::vector<ClassFolder> findClassFolders(const Progress& progress)
    {
        const bool areSounds = this->kind() == Dataset::Kind::Sound;
        FolderWalk walk{m_path, areSounds ? isNamedLikeSound : isNamedLikeImage};
        std::vector<ClassFolder> folders;
        Strings empty;
        for (const fs::directory_entry& entry : sortedEntries(m_path)) {
            if (std::error_code ignored; !entry.is_directory(ignored))
                continue;
            progress.throwIfCancelled();
            const std::string name = entry.path().filename();
            if (folders.emplace_back(ClassFolder{name, walk.filesIn(name)}).files.empty())
                empty.push_back(name);
        }
        if (folders.empty()) {
            this->m_files = walk.filesIn({});
            if (this->m_files.empty())
                fail("it has no class folders, no ", imageTypes, " image and no ", soundTypes,
                     " sound", describeFirst(m_path, walk.others));
            m_notes.emplace_back("It has no class folders, so its samples have no labels.");
        } else if (empty.size() == folders.size()) {
            fail("its class folders hold no ", imageTypes, " image and no ", soundTypes, " sound",
                 describeFirst(m_path, walk.others));
        }
        if (!empty.empty())
            m_warnings.push_back(concat("Class folders without ", areSounds ? "sounds" : "images",
                                        ": ", abridged(empty), '.'));
        if (!walk.others.empty()) {
            m_warnings.push_back(concat("Left out ", counted(std::ssize(walk.others), "file"),
                                        " not named like ", areSounds ? "a sound" : "an image",
                                        ": ", abridged(walk.others, 3), '.'));
        }
        m_sources = std::move(walk.visited);
        return folders;
    }

    ClassNames namesFor(const std::vector<ClassFolder>& folders, const DataRequest& request)
    {
        const auto isKnown = [&](const ClassFolder& folder) {
            const std::string target =
                request.options.labelMap.find(folder.name).value_or(folder.name);
            return folder.files.empty() || request.names.find(folder.name)
                || request.names.find(target) || target == std::to_string(ignoredLabel);
        };
        const fs::path own = m_path / "index_to_name.json";
        if (!request.options.labels.empty() || std::ranges::all_of(folders, isKnown)
            || !fs::exists(own))
            return request.names;
        m_sources.push_back(own);
        m_notes.push_back(concat(request.names.isEmpty()
                                     ? "No class names were given"
                                     : "The model's class names do not cover the folders",
                                 ", so the folder's index_to_name.json is used."));
        return ClassNames::load(own);
    }
};

} // namespace

std::shared_ptr<Dataset> openClassFolders(const DataRequest& request)
{
    if (holdsSound(request))
        return std::make_shared<ClassFolders<SoundFiles>>(request);
    return std::make_shared<ClassFolders<ImageFiles>>(request);
}

} // namespace moduscope
