#include "model/data/boxes/coco.h"

#include "model/base/files.h"
#include "model/base/table.h"
#include "model/data/boxes/coco_records.h"
#include "model/data/dataset.h"

#include <cmath>
#include <unordered_map>

namespace moduscope {
namespace {

using IndicesById = std::unordered_map<std::string, int64_t>;

/// Some programs write as text an id that others write as a number.
std::string withoutQuotes(const std::string& id)
{
    return id.starts_with('"') ? id.substr(1, id.size() - 2) : id;
}

Box boxOf(const CocoRecord& record, std::string_view noun)
{
    const std::vector<double>& box = record.box;
    if (box.size() != 4 || !std::isfinite(box[0] + box[1] + box[2] + box[3]))
        fail(noun, ' ', record.number,
             " has no 'bbox' of four numbers: left, top, width and height");
    return {box[0], box[1], box[2], box[3]};
}

struct CocoIndices {
    explicit CocoIndices(const BoxAnnotations& annotations)
    {
        for (const BoxAnnotations::Picture& image : annotations.images) {
            if (!images.emplace(withoutQuotes(image.id), images.size()).second)
                fail("several images have the id ", image.id);
        }
        for (const BoxAnnotations::Category& category : annotations.categories) {
            if (!categories.emplace(concat(category.id), categories.size()).second)
                fail("several categories have the id ", category.id);
        }
    }

    IndicesById images;
    IndicesById categories;
};

void addObjects(const std::vector<CocoRecord>& records, BoxAnnotations& result)
{
    // Annotators and converters often overshoot an edge by a little.
    constexpr double slack = 2;
    const CocoIndices indices(result);
    Strings protruding;
    for (const CocoRecord& record : records) {
        const auto image = indices.images.find(withoutQuotes(record.imageId));
        const auto category = indices.categories.find(withoutQuotes(record.categoryId));
        const auto title = [&] {
            return concat("annotation ", record.number,
                          record.id.empty() ? "" : " (id " + record.id + ')');
        };
        if (image == indices.images.end())
            fail(title(), " is of the image ", record.imageId, ", which 'images' does not list");
        const BoxAnnotations::Picture& picture = result.images[image->second];
        if (category == indices.categories.end())
            fail(title(), " in ", picture.file, " has the category ", record.categoryId,
                 ", which 'categories' does not list");
        const Box box = boxOf(record, "annotation");
        const auto [width, height] = picture.size;
        const bool hasSize = width > 0 && height > 0;
        if (box.width < 0 || box.height < 0 || box.right() < 0 || box.bottom() < 0
            || (hasSize && (box.left > width || box.top > height)))
            fail(title(), " has the box ", numbersText(record.box), ", which lies outside ",
                 picture.file,
                 hasSize ? concat(" with its ", width, " × ", height, " pixels") : "");
        if (hasSize
            && std::max({-box.left, -box.top, box.right() - width, box.bottom() - height}) > slack)
            protruding.push_back(concat(title(), " in ", picture.file));
        result.objects.push_back(
            {box, 0, image->second, int32_t(category->second), record.isCrowd ? 1 : 0});
    }
    if (protruding.size() > 3 && 3 * protruding.size() > records.size())
        fail(groupedDigits(std::ssize(protruding)), " of its ", groupedDigits(std::ssize(records)),
             " boxes reach outside their image, such as ", protruding.front(),
             ". A 'bbox' is left, top, width and height, and not two corners");
    if (!protruding.empty())
        result.warnings.push_back(
            concat("Boxes that reach outside their image: ", abridged(protruding), '.'));
    std::ranges::stable_sort(result.objects, {}, &Object::sample);
}

} // namespace

CocoContent cocoContentOf(const std::filesystem::path& path)
{
    std::string start;
    try {
        start = readStart(path, 8192);
    } catch (const Error&) {
        return CocoContent::None;
    }
    // What is left of any form of Unicode, and of any layout.
    std::erase_if(start, [](unsigned char byte) { return byte <= ' ' || byte > '~'; });
    const auto has = [&](std::string_view part) { return start.find(part) != start.npos; };
    if (start.starts_with("[{") && has("\"image_id\":") && has("\"category_id\":"))
        return CocoContent::Results;
    return start.starts_with('{')
            && (has("\"images\":[{") || has("\"annotations\":[{") || has("\"categories\":[{")
                || has("\"licenses\":[") || (has("\"images\":[") && has("\"annotations\":[")))
        ? CocoContent::Annotations
        : CocoContent::None;
}

BoxAnnotations readCocoAnnotations(const std::filesystem::path& path, const Progress& progress)
{
    BoxAnnotations result;
    std::vector<CocoRecord> annotations;
    forEachCocoRecord(path, progress, [&](const CocoRecord& record) {
        const auto side = [](double pixels) {
            return pixels > 0 && pixels < 1e6 ? int(pixels) : 0;
        };
        if (record.list == "annotations") {
            annotations.push_back(record);
        } else if (record.list == "images") {
            if (record.id.empty())
                fail("image ", record.number, " has no 'id'");
            result.images.push_back({record.name.empty() ? "image " + record.id : record.name,
                                     record.id,
                                     {side(record.width), side(record.height)}});
        } else if (record.list == "categories") {
            const int64_t id = wholeNumberIn(withoutQuotes(record.id)).value_or(-1);
            if (id < 0 || id >= INT32_MAX)
                fail("category ", record.number, " has no whole number as its 'id'");
            result.categories.push_back({id, record.name.empty() ? concat(id) : record.name});
        }
    });
    if (result.images.empty() || result.categories.empty() || annotations.empty())
        fail("COCO annotations need the lists 'images', 'categories' and 'annotations', but it has "
             "no ",
             result.images.empty()           ? "images"
                 : result.categories.empty() ? "categories"
                                             : "annotations");
    std::ranges::stable_sort(result.images, {}, [](const BoxAnnotations::Picture& image) {
        return std::pair(image.id.starts_with('"') ? 0 : image.id.size(),
                         std::string_view(image.id));
    });
    std::ranges::stable_sort(result.categories, {}, &BoxAnnotations::Category::id);
    addObjects(annotations, result);
    return result;
}

std::vector<Object> readCocoResults(const std::filesystem::path& path, const BoxAnnotations& truth,
                                    const LabelMap& map, const Progress& progress)
{
    CocoIndices indices(truth);
    // Ultralytics names an image by its file, without the extension.
    IndicesById stems;
    for (const BoxAnnotations::Picture& image : truth.images)
        stems.emplace(std::filesystem::path(image.file).stem().string(),
                      &image - truth.images.data());
    if (stems.size() == truth.images.size())
        indices.images.merge(stems);
    IndicesById categories;
    const auto categoryOf = [&](const CocoRecord& record) -> int64_t {
        const std::string id = withoutQuotes(record.categoryId);
        const std::string target = map.find(id).value_or(id);
        const auto named =
            std::ranges::find(truth.categories, target, &BoxAnnotations::Category::name);
        if (indices.categories.contains(target))
            return indices.categories.at(target);
        if (named == truth.categories.end() && wholeNumberIn(target) != ignoredLabel)
            fail(
                "result ", record.number, " has the category ", record.categoryId,
                ", which the annotations do not list. Map it to one of theirs, or to -100 to leave "
                "it out, with --label-map");
        return named == truth.categories.end() ? ignoredLabel : named - truth.categories.begin();
    };
    std::vector<Object> found;
    forEachCocoRecord(path, progress, [&](const CocoRecord& record) {
        if (!record.list.empty() && record.list != "annotations")
            return;
        const auto image = indices.images.find(withoutQuotes(record.imageId));
        if (image == indices.images.end())
            fail("result ", record.number, " is of the image ",
                 record.imageId.empty() ? "with no id" : record.imageId,
                 ", which the annotations do not list");
        if (!record.score || !std::isfinite(*record.score))
            fail("result ", record.number, " has no 'score'");
        const auto [category, isNew] = categories.try_emplace(record.categoryId);
        if (isNew)
            category->second = categoryOf(record);
        if (category->second != ignoredLabel)
            found.push_back(
                {boxOf(record, "result"), *record.score, image->second, int32_t(category->second)});
    });
    return found;
}

} // namespace moduscope
