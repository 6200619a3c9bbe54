#include "model/data/boxes/boxed_images.h"

#include "model/base/checksum.h"
#include "model/base/table.h"
#include "model/data/boxes/coco.h"
#include "model/data/boxes/yolo.h"
#include "model/data/files/file_list.h"
#include "model/data/files/folder_walk.h"
#include "model/data/labels/class_mapping.h"
#include "model/image/exif.h"

#include <set>

namespace moduscope {
namespace {

/// The one file of annotations in a folder, or else `path` itself.
std::filesystem::path annotationsAt(const std::filesystem::path& path)
{
    std::error_code ignored;
    if (!std::filesystem::is_directory(path, ignored))
        return path;
    Strings found;
    for (const std::filesystem::path& folder : {path, path / "annotations"}) {
        if (!std::filesystem::is_directory(folder, ignored))
            continue;
        for (const std::filesystem::directory_entry& entry : sortedEntries(folder)) {
            const std::filesystem::path& file = entry.path();
            if (file.filename() == "data.yaml" || file.filename() == "dataset.yaml")
                return file;
            if (file.extension() == ".json" && cocoContentOf(file) == CocoContent::Annotations)
                found.push_back(file);
        }
    }
    if (found.size() > 1)
        fail("it has several files of annotations; open one of ", abridged(found));
    return found.empty() ? path : std::filesystem::path(found.front());
}

void findCocoImages(BoxAnnotations& annotations, const DataRequest& request)
{
    std::vector<BoxAnnotations::Picture>& images = annotations.images;
    const Columns names{.count = 1, .rows = images.size(), .cell = [&](size_t row, size_t) {
                            return std::string_view(images[row].file);
                        }};
    annotations.folder = requireImageFolder(names, 0, request);
    if (annotations.folder != request.path.parent_path()
        && annotations.folder != request.options.images)
        annotations.notes.push_back(concat("The images are in ", annotations.folder.string(), '.'));
    for (BoxAnnotations::Picture& image : images) {
        // One that is missing is listed as unreadable.
        if (std::string file = fileNamedBy(annotations.folder, image.file); !file.empty())
            image.file = std::move(file);
    }
}

} // namespace

BoxedImages::BoxedImages(BoxAnnotations annotations, const DataRequest& request)
    : m_annotations(std::move(annotations))
    , m_sizes(m_annotations.images.size())
{
    m_path = request.path;
    m_taskName = "detection";
    m_folder = m_annotations.folder;
    m_sources = std::move(m_annotations.sources);
    addRemarks(m_annotations.notes, m_annotations.warnings);
    for (const BoxAnnotations::Picture& image : m_annotations.images)
        m_files.push_back(image.file);
    const std::span objects = m_annotations.objects;
    m_setsDigest = Checksum()
                       .add({reinterpret_cast<const char*>(objects.data()), objects.size_bytes()})
                       .text();
    mapCategories(request);
    DataOptions options = request.options;
    options.preprocessing.followsExif |= m_annotations.areFractions;
    prepare({request.path, request.network, options, request.names, request.progress});
    if (options.preprocessing != request.options.preprocessing)
        m_notes.pop_back(); // that EXIF is applied, as YOLO always does
}

void BoxedImages::mapCategories(const DataRequest& request)
{
    const std::vector<BoxAnnotations::Category>& categories = m_annotations.categories;
    std::vector<int64_t> counts(categories.size());
    for (const Object& object : m_annotations.objects)
        ++counts[object.classId];
    if (request.names.isEmpty()) {
        // A map then gives ids, and leaves the other categories theirs.
        const LabelMap& map = request.options.labelMap;
        std::vector<int64_t> ids;
        for (size_t index = 0; index < categories.size(); ++index) {
            const auto& [id, name] = categories[index];
            const std::string target =
                map.find(name).value_or(map.find(concat(id)).value_or(concat(id)));
            ids.push_back(wholeNumberIn(target).value_or(-1));
            if (ids.back() != ignoredLabel && (ids.back() < 0 || ids.back() > 1'000'000))
                fail("the model's classes have no names, so the category ", inQuotes(name),
                     " needs an id of up to a million in --label-map, and not ", inQuotes(target));
            m_mapping.push_back({name, counts[index]});
        }
        m_isNumberingOpen = map.isEmpty();
        setNumbering(ids);
        return;
    }
    LabelTally tally(LabelStyle::Categories);
    for (size_t index = 0; index < categories.size(); ++index)
        m_classIds.push_back(tally.add(categories[index].name, 0, counts[index]));
    ClassMapping mapping = mapLabels(tally, KnownClasses{request.names, request.options.labelMap});
    for (int64_t& entry : m_classIds)
        entry = mapping.ids[entry];
    mapping.order = {};
    adopt(std::move(mapping));
    listJudgedClasses();
}

void BoxedImages::setNumbering(const std::vector<int64_t>& ids)
{
    m_classIds = ids;
    m_classNames.clear();
    for (size_t index = ids.size(); index-- > 0;) {
        m_mapping[index].id = ids[index];
        while (std::ssize(m_classNames) <= ids[index])
            m_classNames.push_back(concat(m_classNames.size()));
        if (ids[index] != ignoredLabel)
            m_classNames[ids[index]] = m_annotations.categories[index].name;
    }
    listJudgedClasses();
}

void BoxedImages::listJudgedClasses()
{
    std::set<int64_t> ids(m_classIds.begin(), m_classIds.end());
    ids.erase(ignoredLabel);
    m_judgedClasses.assign(ids.begin(), ids.end());
}

Image BoxedImages::imageOf(int64_t sample) const
{
    using Size = Preprocessing::Size;
    Image image = ImageFiles::imageOf(sample);
    const Size listed = m_annotations.images[sample].size;
    // The boxes were drawn on the image as a viewer turns it.
    if (listed.width != listed.height && listed == Size{image.height, image.width})
        image = turnedUpright(std::move(image), readOrientation(m_folder / m_files[sample]));
    if (listed.width > 0 && listed.height > 0 && listed != Size{image.width, image.height})
        fail("it has ", image.width, " × ", image.height, " pixels, but its boxes are for ",
             listed.width, " × ", listed.height);
    m_sizes[sample] = {image.width, image.height};
    return image;
}

Placement BoxedImages::placementOf(int64_t sample) const
{
    if (m_sizes[sample].load().width == 0)
        imageOf(sample);
    return {m_sizes[sample], m_preprocessing.value()};
}

std::vector<Object> BoxedImages::objectsIn(int64_t sample) const
{
    const Placement placement = placementOf(sample);
    const bool isCropped = placement.frame.width > placement.input.width
        || placement.frame.height > placement.input.height;
    std::vector<Object> objects;
    for (Object object :
         std::ranges::equal_range(m_annotations.objects, sample, {}, &Object::sample)) {
        object.classId = int32_t(m_classIds[object.classId]);
        if (m_annotations.areFractions)
            object.box = object.box.scaled(placement.original.width, placement.original.height);
        if (isCropped)
            object.box = object.box.intersected(placement.visible());
        if (object.classId != ignoredLabel && !(isCropped && object.box.isEmpty()))
            objects.push_back(object);
    }
    return objects;
}

std::shared_ptr<Dataset> openBoxedImages(const DataRequest& request)
{
    const std::filesystem::path file = annotationsAt(request.path);
    BoxAnnotations annotations;
    if (looksLikeYolo(file)) {
        annotations = readYolo(file, request.progress);
    } else if (const CocoContent content = cocoContentOf(file);
               content == CocoContent::Annotations) {
        annotations = readCocoAnnotations(file, request.progress);
        findCocoImages(annotations,
                       {file, request.network, request.options, request.names, request.progress});
    } else if (content == CocoContent::Results) {
        fail("it holds detections, and no annotations. Review it as predictions, with --truth");
    } else {
        return nullptr;
    }
    annotations.sources.push_back(file);
    return std::make_shared<BoxedImages>(std::move(annotations), request);
}

} // namespace moduscope
