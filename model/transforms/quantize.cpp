#include "model/analysis/adapters.h"
#include "model/transforms/registry.h"
#include "model/transforms/value_edit.h"

namespace moduscope {
namespace {

/// Transposed convolutions and transformers' Conv1D keep their inputs along axis 0.
int64_t outputAxis(const Network& network, TensorId weight)
{
    const std::string name = network.outline().namesOf(weight).front();
    const bool isTransposed = ownerOf(network, weight).type().starts_with("ConvTranspose")
        || (lastComponent(name) == "weight" && hasInputsFirst(network, name));
    return isTransposed && network.tensor(weight).value.shape().size() > 1 ? 1 : 0;
}

/// A ViT keeps its class token and its positions as [1, tokens, width], which is one channel.
void warnOfTables(Edit& edit, const std::vector<TensorId>& picked)
{
    Strings tables;
    for (const TensorId id : picked) {
        const Shape shape = edit.network.tensor(id).value.shape();
        const std::string name = edit.network.outline().namesOf(id).front();
        if (shape.size() > 2 && shape.front() == 1 && lastComponent(name) != "weight")
            tables.push_back(name);
    }
    if (!tables.empty())
        edit.warnings.push_back(concat(abridged(tables, 3),
                                       " got one scale for all values, as axis 0 has length 1. A "
                                       "selector such as type:Linear leaves such tables out."));
}

void quantize(Edit& edit)
{
    const int64_t bits = integerOption(edit, "bits", 2, 16);
    const int64_t largest = (int64_t{1} << (bits - 1)) - 1;
    const std::vector<TensorId> picked = weightMatrices(edit);
    replaceValues(edit, picked, [&](const at::Tensor& weight, TensorId id) {
        if (!weight.isfinite().all().item<bool>())
            fail("it has NaN or infinity, so it has no scale");
        // With no axes left, as for a vector, amax reduces all: one scale for the tensor.
        const int64_t channels = outputAxis(edit.network, id);
        Shape others;
        for (int64_t axis = 0; axis < weight.dim(); ++axis) {
            if (axis != channels)
                others.push_back(axis);
        }
        const at::Tensor step = weight.abs().amax(others, /*keepdim=*/true).div(largest);
        return weight.div(step.masked_fill(step.eq(0), 1))
            .round()
            .clamp(-largest, largest)
            .mul(step);
    });
    warnOfTables(edit, picked);
    edit.summary = concat("Rounded ", counted(std::ssize(picked), "tensor"), " to ", bits,
                          " bits. They keep their dtype, so size and speed stay the same.");
}

} // namespace

Transform quantizeTransform()
{
    return {"quantize",
            "Quantise weights",
            "Rounds each weight matrix or kernel to the values that signed integers could hold, "
            "with one scale for each output channel.",
            {{"bits", "Bits", 8.0, /*required=*/true}},
            quantize};
}

} // namespace moduscope
