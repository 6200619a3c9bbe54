#include "model/data/image/mask_folders.h"

#include "model/base/files.h"
#include "model/data/files/folder_walk.h"

#include <regex>

namespace moduscope {
namespace {

namespace fs = std::filesystem;

/// The first of `names` that is a folder in it, in any case. Empty if none is.
std::string subfolderNamed(const fs::path& folder, const Strings& names)
{
    const std::vector<fs::directory_entry> entries = sortedEntries(folder);
    for (const std::string& name : names) {
        for (const fs::directory_entry& entry : entries) {
            if (std::error_code ignored;
                lowercase(entry.path().filename().string()) == name && entry.is_directory(ignored))
                return entry.path().filename();
        }
    }
    return {};
}

/// The files of one of the two folders, by their paths in it without an extension.
using FilesByStem = std::multimap<std::string, std::string>;

FilesByStem filesIn(const fs::path& root, const std::string& folder, Strings& visited)
{
    FolderWalk walk{root};
    FilesByStem byStem;
    for (const std::string& file : walk.filesIn(folder))
        byStem.emplace(fs::path(file.substr(folder.size() + 1)).replace_extension(), file);
    std::ranges::move(walk.visited, std::back_inserter(visited));
    return byStem;
}

class Pairing {
public:
    Pairing(const fs::path& root, const std::string& images, const std::string& masks)
        : m_found{.folder = root, .notes = {concat("Images: ", images, "/. Masks: ", masks, "/.")}}
        , m_images(filesIn(root, images, m_found.sources))
    {
        static const std::regex ending("[_-](mask|seg|segmentation|label|gt)$", std::regex::icase);
        for (const auto& [stem, file] : filesIn(root, masks, m_found.sources))
            m_masks.emplace(m_images.contains(stem) ? stem : std::regex_replace(stem, ending, ""),
                            file);
        for (const auto& [files, name] : {std::pair(&m_images, &images), {&m_masks, &masks}}) {
            if (files->empty())
                fail(*name, "/ holds no ", imageTypes, " image");
        }
    }

    /// Where few of the images are meant to have a mask, the others are left out.
    MaskPairs all(bool masksAreFew) &&
    {
        for (const auto& [stem, file] : m_images) {
            if (!masksAreFew || m_masks.contains(stem))
                m_found.pairs.push_back({file, maskOf(stem)});
        }
        Strings alone;
        for (const auto& [stem, file] : m_masks) {
            if (!m_images.contains(stem))
                alone.push_back(file);
        }
        if (alone.size() == m_masks.size())
            fail("no mask has the name of an image: there are ", alone.front(), " and ",
                 m_images.begin()->second);
        if (!alone.empty())
            m_found.warnings.push_back(concat("Masks without an image: ", abridged(alone), '.'));
        return std::move(m_found);
    }

    MaskPairs listedIn(const fs::path& list) &&
    {
        const std::string text = readText(list);
        int64_t number = 0;
        for (const std::string& line : split(text, text.find('\n') == text.npos ? '\r' : '\n')) {
            const std::string stem(trimmed(line));
            const auto image = m_images.find(stem);
            if (++number; !stem.empty())
                m_found.pairs.push_back(
                    {image == m_images.end() ? stem : image->second, maskOf(stem), number});
        }
        if (m_found.pairs.empty())
            fail(list.filename().string(), " lists no image");
        m_found.sources.push_back(list);
        return std::move(m_found);
    }

private:
    std::string maskOf(const std::string& stem) const
    {
        const auto [first, end] = m_masks.equal_range(stem);
        if (std::distance(first, end) > 1)
            fail("it is unclear which is the mask of ", stem, ": ", first->second, " or ",
                 std::next(first)->second);
        return first == end ? std::string() : first->second;
    }

    MaskPairs m_found;
    FilesByStem m_images;
    FilesByStem m_masks;
};

} // namespace

std::optional<MaskPairs> pairsInFolder(const fs::path& folder)
{
    const std::string images =
        subfolderNamed(folder, {"images", "image", "imgs", "img", "jpegimages"});
    const std::string masks =
        subfolderNamed(folder, {"segmentationclass", "masks", "mask", "labels", "annotations"});
    if (images.empty() || masks.empty())
        return std::nullopt;
    const bool isVoc = lowercase(masks) == "segmentationclass";
    const fs::path validation = folder / "ImageSets/Segmentation/val.txt";
    if (std::error_code ignored; !isVoc || !fs::exists(validation, ignored))
        return Pairing(folder, images, masks).all(isVoc);
    MaskPairs found = Pairing(folder, images, masks).listedIn(validation);
    found.notes.emplace_back(
        "The images are those of ImageSets/Segmentation/val.txt. For others, open their list.");
    return found;
}

std::optional<MaskPairs> pairsInVocList(const fs::path& list)
{
    const fs::path folder = fs::absolute(list).lexically_normal().parent_path();
    if (folder.filename() != "Segmentation" || folder.parent_path().filename() != "ImageSets")
        return std::nullopt;
    return Pairing(folder.parent_path().parent_path(), "JPEGImages", "SegmentationClass")
        .listedIn(list);
}

} // namespace moduscope
