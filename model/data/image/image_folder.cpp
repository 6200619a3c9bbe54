#include "model/data/image/image_folder.h"

#include "model/base/files.h"
#include "model/data/image/folder_walk.h"
#include "model/data/image/image_set.h"
#include "model/data/labels/class_mapping.h"

#include <algorithm>

namespace moduscope {
namespace {

namespace fs = std::filesystem;

struct ClassFolder {
    std::string name;
    /// Relative to the data set's folder.
    Strings images;
};

class ImageFolder : public ImageFiles {
public:
    explicit ImageFolder(const DataRequest& request)
    {
        m_path = m_folder = request.path;
        const std::vector<ClassFolder> folders = findClassFolders(request.progress);
        LabelTally tally(LabelStyle::Folders);
        for (const ClassFolder& folder : folders) {
            m_files.insert(m_files.end(), folder.images.begin(), folder.images.end());
            m_labels.resize(m_files.size(), tally.add(folder.name, 0, std::ssize(folder.images)));
        }
        const ClassNames names = namesFor(folders, request);
        adopt(
            mapLabels(tally, {m_path, request.network, request.options, names, request.progress}));
        prepare(request);
    }

private:
    std::vector<ClassFolder> findClassFolders(const Progress& progress)
    {
        std::vector<ClassFolder> folders;
        Strings others;
        Strings empty;
        for (const fs::directory_entry& entry : sortedEntries(m_path)) {
            if (std::error_code ignored; !entry.is_directory(ignored))
                continue;
            progress.throwIfCancelled();
            ClassFolder& folder = folders.emplace_back(ClassFolder{entry.path().filename(), {}});
            findImages(m_path, folder.name, {fs::canonical(m_path)}, folder.images, others,
                       m_sources);
            if (folder.images.empty())
                empty.push_back(folder.name);
        }
        if (folders.empty())
            fail("it has no class folders. Put the images of each class into a folder of its own, "
                 "or give a table that lists them");
        if (empty.size() == folders.size())
            fail("its class folders hold no ", imageTypes, " image", describeFirst(others));
        if (!empty.empty())
            m_warnings.push_back(concat("Class folders without images: ", abridged(empty), '.'));
        if (!others.empty()) {
            m_warnings.push_back(concat("Left out ", counted(std::ssize(others), "file"),
                                        " not named like an image: ", abridged(others, 3), '.'));
        }
        return folders;
    }

    /// "; cat/1.wav is a WAV sound file", or nothing.
    std::string describeFirst(const Strings& files) const
    {
        std::error_code ignored;
        if (files.empty() || fs::file_size(m_path / files.front(), ignored) == 0 || ignored)
            return {};
        const std::string kind = describeForeign(readStart(m_path / files.front(), 512));
        return kind.empty() ? "" : concat("; ", files.front(), " is ", kind);
    }

    ClassNames namesFor(const std::vector<ClassFolder>& folders, const DataRequest& request)
    {
        const auto isKnown = [&](const ClassFolder& folder) {
            const std::string target =
                request.options.labelMap.find(folder.name).value_or(folder.name);
            return folder.images.empty() || request.names.find(folder.name)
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

std::shared_ptr<Dataset> openImageFolder(const DataRequest& request)
{
    return std::make_shared<ImageFolder>(request);
}

} // namespace moduscope
