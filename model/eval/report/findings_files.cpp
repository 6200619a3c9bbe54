#include "model/eval/report/findings_files.h"

#include "model/base/json.h"
#include "model/base/table.h"
#include "model/data/boxes/boxed_images.h"
#include "model/eval/report/result_files.h"

#include <iomanip>

namespace moduscope {
namespace {

void writeTags(const Evaluation& run, const Dataset* data, std::ostream& stream)
{
    const Findings& findings = *run.findings;
    stream << "index,source,true_tags,predicted_tags";
    for (const std::string& name : findings.names)
        stream << ',' << csvField("p(" + name + ')');
    stream << '\n';
    for (const int64_t sample : findings.samples) {
        Strings truths;
        Strings predicted;
        std::string probabilities;
        for (const TagScore& tag :
             std::ranges::equal_range(findings.tags, sample, {}, &TagScore::sample)) {
            const std::string& name = findings.names[findings.indexOf(tag.classId)];
            if (tag.isTrue != 0)
                truths.push_back(name);
            if (tag.isPredicted(run.thresholds))
                predicted.push_back(name);
            probabilities += concat(',', tag.probability);
        }
        stream << concat(sample, ',', csvField(data != nullptr ? data->sourceOf(sample) : ""), ',',
                         csvField(join(truths, "|")), ',', csvField(join(predicted, "|")),
                         probabilities, '\n');
    }
}

void writeObjects(const Evaluation& run, const Dataset* data, std::ostream& stream)
{
    const auto boxAt = [](const std::vector<Object>& objects, int32_t index) {
        if (index < 0)
            return std::string(",,,,");
        const Box& box = objects[index].box;
        return concat(std::fixed, std::setprecision(2), ',', box.left, ',', box.top, ',', box.width,
                      ',', box.height);
    };
    const auto nameOf = [&](int64_t id) {
        return csvField(run.matrix.nameAt(run.matrix.indexOf(id)));
    };
    stream << "index,source,true_object,found_object,confidence,true_left,true_top,true_width,"
              "true_height,left,top,width,height\n";
    for (size_t index = 0; index < run.predictions.size(); ++index) {
        const Prediction& row = run.predictions[index];
        stream << concat(row.sample, ',', csvField(sourceOf(run, index, data)), ',',
                         nameOf(row.truth), ',', nameOf(row.predicted), ',',
                         row.lastPosition < 0 ? "" : concat(row.confidence),
                         boxAt(run.findings->truths, row.position),
                         boxAt(run.findings->found, row.lastPosition), '\n');
    }
}

} // namespace

void writeFindings(const Evaluation& run, const Dataset* data, std::ostream& stream)
{
    (run.task == &detection() ? writeObjects : writeTags)(run, data, stream);
}

void writeCocoResults(const Evaluation& run, const Dataset* data, std::ostream& stream)
{
    const auto* boxed = dynamic_cast<const BoxedImages*>(data);
    if (boxed == nullptr)
        fail("only a detector's own run can be saved as COCO's results");
    const BoxAnnotations& annotations = boxed->annotations();
    const char* separator = "\n";
    stream << '[';
    for (const Object& found : run.findings->found) {
        const BoxAnnotations::Picture& image = annotations.images[found.sample];
        const auto category =
            std::ranges::find(boxed->classIds(), found.classId) - boxed->classIds().begin();
        const OrderedJson id = image.id.empty()
            ? OrderedJson(std::filesystem::path(image.file).stem().string())
            : parseJson(image.id);
        stream << std::exchange(separator, ",\n")
               << jsonText(OrderedJson{
                      {"image_id", id},
                      {"category_id", annotations.categories.at(category).id},
                      {"bbox", {found.box.left, found.box.top, found.box.width, found.box.height}},
                      {"score", found.score}});
    }
    stream << "\n]\n";
}

} // namespace moduscope
