#include "model/transforms/registry.h"

#include <set>

namespace moduscope {
namespace {

void setFrozen(Edit& edit, bool frozen)
{
    const auto& names = edit.network.outline().tensorNames();
    const bool withStatistics = edit.option<bool>("statistics");
    const std::vector<TensorId> picked = edit.tensors([&](size_t name) {
        return edit.network.tensor(names[name].tensor).isParameter()
            || (withStatistics && isStatistic(names[name].name));
    });

    int64_t parameters = 0;
    int64_t integers = 0;
    std::set<std::string> layers;
    for (const TensorId id : picked) {
        TensorEntry& entry = edit.network.tensor(id);
        if (!entry.isParameter()) {
            entry.held = frozen;
            layers.emplace(parentPath(edit.network.outline().namesOf(id).front()));
        } else if (frozen || entry.value.isDifferentiable()) {
            entry.requiresGrad = !frozen;
            entry.isRecorded = true;
            parameters += entry.value.elementCount();
        } else {
            ++integers;
        }
    }
    edit.summary = concat(frozen ? "Froze " : "Unfroze ", counted(parameters, "parameter"), '.');
    if (parameters == 0 && !layers.empty()) {
        edit.summary = concat(frozen ? "Held" : "Released", " the statistics of ",
                              counted(std::ssize(layers), "normalisation layer"), '.');
    }
    if (integers > 0) {
        edit.warnings.push_back(
            concat(counted(integers, "integer tensor"), " cannot be trained and stayed frozen."));
    } else if (parameters == 0 && layers.empty()) {
        edit.warnings.push_back(
            concat("There are no parameters in ", inQuotes(edit.step.select), '.'));
    }
}

} // namespace

Transform freezeTransform()
{
    return {"freeze",
            "Freeze",
            "Turns requires_grad off for every parameter in the selection.",
            {{"statistics", "Hold normalisation statistics too", true}},
            [](Edit& edit) { setFrozen(edit, true); }};
}

Transform unfreezeTransform()
{
    return {"unfreeze",
            "Unfreeze",
            "Turns requires_grad on for every floating-point parameter in the selection.",
            {{"statistics", "Release normalisation statistics too", true}},
            [](Edit& edit) { setFrozen(edit, false); }};
}

} // namespace moduscope
