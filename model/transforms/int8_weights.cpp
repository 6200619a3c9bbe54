#include "model/transforms/int8_weights.h"

#include "model/base/error.h"
#include "model/core/torch_types.h"

namespace moduscope {
namespace {

bool isStoredAsInt8(const Network& network, const Outline::TensorName& name)
{
    return network.tensor(name.tensor).value.torch().scalar_type() == at::kChar
        && network.outline().findTensor(scaleNameOf(name.name));
}

[[noreturn]] void failAsTooLate(const std::string& weight)
{
    fail(weight,
         " is stored as int8. Put this step before int8, or leave that layer out of one of them");
}

} // namespace

std::string scaleNameOf(const std::string& weight)
{
    return weight + "_scale";
}

Strings int8WeightsOf(const Network& network)
{
    Strings weights;
    for (const Outline::TensorName& name : network.outline().tensorNames()) {
        if (isStoredAsInt8(network, name))
            weights.push_back(name.name);
    }
    return weights;
}

void requireFloatWeights(const Network& network, const Selection& selection)
{
    for (size_t index = 0; const Outline::TensorName& name : network.outline().tensorNames()) {
        if (selection.tensors[index++] && isStoredAsInt8(network, name))
            failAsTooLate(name.name);
    }
}

void requireScalesToFit(const Network& before, const Network& after, const std::string& op)
{
    const auto hasChanged = [&](const std::string& name) {
        return after.outline().findTensor(name)
            && &before.tensor(name).value.torch() != &after.tensor(name).value.torch();
    };
    // A 0 is 0 at any scale.
    for (const std::string& weight : op == "ablate" ? Strings() : int8WeightsOf(before)) {
        if (hasChanged(weight) && !hasChanged(scaleNameOf(weight)))
            failAsTooLate(weight);
    }
}

} // namespace moduscope
