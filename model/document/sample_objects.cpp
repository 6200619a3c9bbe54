#include "model/document/sample_objects.h"

#include "model/eval/tasks/detection/detecting.h"

namespace moduscope {

std::shared_ptr<const SampleObjects> SampleObjects::of(const Network& network,
                                                       const DataSource::Sample& sample,
                                                       const NamedTensors& outputs,
                                                       Preprocessing::Size size)
{
    const auto* boxed = dynamic_cast<const BoxedImages*>(sample.data.get());
    const auto detector = DetectorOutputs::of(
        network, outputs, boxed != nullptr ? std::ssize(boxed->annotations().categories) : 0);
    if (!detector)
        return nullptr;
    if (boxed == nullptr)
        return std::make_shared<SampleObjects>(
            SampleObjects{.found = detector->objectsIn(0, {size, {}})});

    Findings findings;
    addFindings(network, *boxed, {sample.index}, outputs, findings);
    std::erase_if(findings.found, [&](const Object& one) {
        return !std::ranges::binary_search(boxed->judgedClasses(), one.classId);
    });
    const Placement placement = boxed->placementOf(sample.index);
    for (auto* objects : {&findings.truths, &findings.found}) {
        for (Object& object : *objects)
            object.box = placement.toInput(object.box)
                             .scaled(double(size.width) / placement.input.width,
                                     double(size.height) / placement.input.height);
    }
    return std::make_shared<SampleObjects>(
        SampleObjects{true, std::move(findings.truths), std::move(findings.found)});
}

} // namespace moduscope
