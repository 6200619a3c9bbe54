#include "model/data/boxes/yolo.h"

#include "model/base/files.h"
#include "model/base/table.h"
#include "model/data/files/folder_walk.h"

#include <yaml-cpp/yaml.h>

#include <cmath>

namespace moduscope {
namespace {

namespace fs = std::filesystem;

constexpr int64_t mostYoloClasses = 100'000;

bool isThere(const fs::path& path)
{
    std::error_code ignored;
    return fs::exists(path, ignored);
}

/// Trimmed, and with the empty ones, so that they keep their numbers.
Strings trimmedLines(const fs::path& file)
{
    if (std::error_code ignored; fs::file_size(file, ignored) == 0)
        return {};
    const std::string text = readText(file);
    Strings lines = split(text, text.find('\n') == text.npos ? '\r' : '\n');
    for (std::string& line : lines)
        line = std::string(trimmed(line));
    return lines;
}

/// In place of the last folder named `images`, or else beside the image.
fs::path labelFileOf(const fs::path& image)
{
    std::string path = fs::absolute(image).lexically_normal().replace_extension(".txt");
    const size_t at = path.rfind("/images/");
    return at == path.npos ? path : path.replace(at, 8, "/labels/");
}

/// A class, and then a centre and a size, which key points may follow, or the points of an outline.
Object objectIn(std::string line, bool hasKeyPoints)
{
    constexpr double slack = 0.01;
    std::ranges::replace(line, '\t', ' ');
    std::vector<double> values;
    for (const std::string& word : split(line, ' ')) {
        if (!word.empty() && !std::isfinite(values.emplace_back(numberIn(word).value_or(NAN))))
            fail(inQuotes(shortened(word, 30)), " is not a number");
    }
    const bool isOutline = values.size() > 6 && values.size() % 2 == 1 && !hasKeyPoints;
    if (values.size() < 5 || (values.size() > 6 && !isOutline && !hasKeyPoints))
        fail("it has ", counted(std::ssize(values), "number"),
             ", but needs a class, a centre and a size");
    if (values[0] != std::floor(values[0]) || values[0] < 0 || values[0] >= mostYoloClasses)
        fail(values[0], " is not a class id");
    const auto [lowest, highest] =
        std::ranges::minmax(std::span(values).subspan(1, isOutline ? values.size() - 1 : 4));
    if (lowest < -slack || highest > 1 + slack)
        fail("the box lies outside its image: ", lowest < -slack ? lowest : highest,
             " is not a fraction from 0 to 1");
    Box box = isOutline ? Box{values[1], values[2]}
                        : Box::fromCentre(values[1], values[2], values[3], values[4]);
    for (size_t at = 3; isOutline && at < values.size(); at += 2)
        box = Box::fromCorners(std::min(box.left, values[at]), std::min(box.top, values[at + 1]),
                               std::max(box.right(), values[at]),
                               std::max(box.bottom(), values[at + 1]));
    return {.box = box, .classId = int32_t(values[0])};
}

class YoloReader {
public:
    BoxAnnotations read(const fs::path& path, const Progress& progress) &&
    {
        if (fs::is_directory(path))
            readFolder(path);
        else
            readSettings(path);
        if (m_result.images.empty())
            fail("it leads to no ", imageTypes, " image");
        readLabels(progress);
        return std::move(m_result);
    }

private:
    void readFolder(const fs::path& folder)
    {
        m_result.folder = folder;
        addImagesIn(isThere(folder / "images/val") ? "images/val" : "images");
        for (const char* list : {"classes.txt", "labels/classes.txt", "obj.names"}) {
            if (!m_result.categories.empty() || !isThere(folder / list))
                continue;
            for (const std::string& name : trimmedLines(folder / list)) {
                if (!name.empty())
                    m_result.categories.push_back({std::ssize(m_result.categories), name});
            }
        }
    }

    void readSettings(const fs::path& file)
    {
        const YAML::Node settings =
            inContext("not valid YAML", [&] { return YAML::Load(readText(file)); });
        const char* part = nullptr;
        for (const char* key : {"train", "test", "val"})
            part = settings.IsMap() && settings[key] && !settings[key].IsNull() ? key : part;
        if (part == nullptr)
            fail("it is not YOLO's data.yaml, which says under 'val' where the images are");
        m_hasKeyPoints = settings["kpt_shape"].IsDefined();
        inContext("names", [&] { readNames(settings["names"]); });
        const Strings places = inContext(part, [&] {
            return settings[part].IsSequence() ? settings[part].as<Strings>()
                                               : Strings{settings[part].as<std::string>()};
        });
        m_result.folder = fs::absolute(file).parent_path();
        for (const std::string& place : places) {
            const fs::path found = locate(place, settings["path"].as<std::string>(""));
            if (fs::is_directory(m_result.folder / found))
                addImagesIn(found);
            else
                addImagesListedIn(found);
        }
    }

    void readNames(const YAML::Node& names)
    {
        std::vector<BoxAnnotations::Category>& categories = m_result.categories;
        for (const auto& entry : names) {
            if (names.IsMap())
                categories.push_back({entry.first.as<uint16_t>(), entry.second.as<std::string>()});
            else
                categories.push_back({std::ssize(categories), entry.as<std::string>()});
        }
        std::ranges::sort(categories, {}, &BoxAnnotations::Category::id);
    }

    /// `root` is often a path on another machine, and Roboflow starts each place with a needless
    /// `../`.
    fs::path locate(std::string place, const fs::path& root) const
    {
        std::ranges::replace(place, '\\', '/');
        for (const fs::path& candidate :
             {root / place, fs::path(place),
              fs::path(place.substr(place.starts_with("../") ? 3 : 0))}) {
            if (isThere(m_result.folder / candidate))
                return candidate.lexically_normal();
        }
        fail("its images should be in ", (root / place).string(), ", which does not exist");
    }

    void addImagesIn(const fs::path& folder)
    {
        FolderWalk walk{m_result.folder};
        for (const std::string& file : walk.filesIn(folder))
            m_result.images.push_back({file});
        std::ranges::move(walk.visited, std::back_inserter(m_result.sources));
        m_result.notes.push_back(concat("Images: ", folder.string(), '.'));
    }

    void addImagesListedIn(const fs::path& list)
    {
        for (const std::string& line : trimmedLines(m_result.folder / list)) {
            if (!line.empty())
                m_result.images.push_back({(list.parent_path() / line).lexically_normal()});
        }
        m_result.sources.push_back(m_result.folder / list);
        m_result.notes.push_back(concat("Images: those in ", list.string(), '.'));
    }

    void readLabels(const Progress& progress)
    {
        const bool hasNames = !m_result.categories.empty();
        Strings bare;
        for (int64_t sample = 0; sample < std::ssize(m_result.images); ++sample) {
            progress.throwIfCancelled();
            const fs::path file = labelFileOf(m_result.folder / m_result.images[sample].file);
            m_result.sources.push_back(file);
            if (!isThere(file)) {
                bare.push_back(m_result.images[sample].file);
                continue;
            }
            inContext(file.lexically_proximate(fs::absolute(m_result.folder)).string(),
                      [&] { addObjectsIn(file, sample, hasNames); });
        }
        if (m_result.objects.empty())
            fail("no image has a label; those of the first should be in ",
                 labelFileOf(m_result.folder / m_result.images.front().file).string());
        if (!bare.empty())
            m_result.warnings.push_back(
                concat("Images without a file of labels count as empty: ", abridged(bare), '.'));
    }

    void addObjectsIn(const fs::path& file, int64_t sample, bool hasNames)
    {
        std::vector<BoxAnnotations::Category>& categories = m_result.categories;
        int64_t number = 0;
        for (const std::string& line : trimmedLines(file)) {
            if (++number; line.empty())
                continue;
            Object object =
                inContext(concat("line ", number), [&] { return objectIn(line, m_hasKeyPoints); });
            while (!hasNames && std::ssize(categories) <= object.classId)
                categories.push_back({std::ssize(categories), concat(categories.size())});
            const auto category =
                std::ranges::find(categories, object.classId, &BoxAnnotations::Category::id);
            if (category == categories.end())
                fail("line ", number, " has the class ", object.classId, ", which has no name");
            object.classId = int32_t(category - categories.begin());
            object.sample = sample;
            m_result.objects.push_back(object);
        }
    }

    BoxAnnotations m_result{.areFractions = true};
    bool m_hasKeyPoints = false;
};

} // namespace

bool looksLikeYolo(const fs::path& path)
{
    std::error_code ignored;
    if (!fs::is_directory(path, ignored))
        return std::ranges::count(Strings{".yaml", ".yml"}, lowercase(path.extension().string()))
            > 0;
    if (!fs::is_directory(path / "images", ignored) || !fs::is_directory(path / "labels", ignored))
        return false;
    FolderWalk walk{path};
    return walk.filesIn("labels").empty()
        && std::ranges::any_of(walk.others,
                               [](const std::string& file) { return file.ends_with(".txt"); });
}

BoxAnnotations readYolo(const fs::path& path, const Progress& progress)
{
    return YoloReader().read(path, progress);
}

} // namespace moduscope
