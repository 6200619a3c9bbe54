#include "model/eval/tasks/detection/detecting.h"

namespace moduscope {

DetectorOutputs requireDetector(const Network& network, const BoxedImages& data,
                                const NamedTensors& outputs)
{
    if (auto found =
            DetectorOutputs::of(network, outputs, std::ssize(data.annotations().categories)))
        return *found;
    Strings described;
    for (const auto& [name, value] : outputs)
        described.push_back(concat(name, name.empty() ? "" : " ", shapeText(value.shape())));
    fail("it has boxes, but the model gives none: its outputs are ", abridged(described),
         ". A detector gives boxes with scores and labels, logits with pred_boxes, or YOLO's one "
         "tensor");
}

void addFindings(const Network& network, const BoxedImages& data,
                 const std::vector<int64_t>& samples, const NamedTensors& outputs,
                 Findings& findings)
{
    if (samples.empty())
        return;
    const DetectorOutputs detector = requireDetector(network, data, outputs);
    const std::vector<int64_t>& merged = data.mergedClasses();
    for (int64_t row = 0; row < std::ssize(samples); ++row) {
        const int64_t sample = findings.samples.emplace_back(samples[row]);
        std::ranges::copy(data.objectsIn(sample), std::back_inserter(findings.truths));
        for (Object object : detector.objectsIn(row, data.placementOf(sample))) {
            object.sample = sample;
            if (object.classId < std::ssize(merged))
                object.classId = int32_t(merged[object.classId]);
            findings.found.push_back(object);
        }
    }
}

} // namespace moduscope
