#include "model/core/adapters.h"
#include "model/inspect/weight_norm.h"
#include "model/transforms/registry.h"
#include "model/transforms/value_edit.h"

#include <regex>

namespace moduscope {
namespace {

/// Transposed convolutions and transformers' Conv1D keep their inputs along axis 0.
int64_t outputAxis(const Network& network, TensorId weight)
{
    const std::string stored = network.outline().namesOf(weight).front();
    const std::optional<WeightNorm> norm = findWeightNorm(network, stored);
    const std::string& name = norm ? norm->weight : stored;
    const bool isTransposed =
        network.module(std::string(parentPath(name)))->type().find("ConvTranspose")
            != std::string::npos
        || (!norm && lastComponent(name) == "weight" && hasInputsFirst(network, name));
    return isTransposed && network.tensor(weight).value.shape().size() > 1 ? 1 : 0;
}

/// Such a table is added to the activations, not multiplied with them, and no quantiser rounds it.
/// A ViT keeps its class token and its positions as [1, tokens, width].
bool isPositionTable(const Network& network, const Outline::TensorName& name)
{
    static const std::regex usualName("pos(ition(al|s)?)?_?(emb|enc|table)|embed_positions|^wpe$|"
                                      "rel_pos|relative_attention_bias|_tokens?$",
                                      std::regex::icase);
    const Shape shape = network.tensor(name.tensor).value.shape();
    if (lastComponent(name.name) != "weight")
        return !findWeightNorm(network, name.name)
            && ((shape.size() > 2 && shape.front() == 1)
                || std::regex_search(std::string(lastComponent(name.name)), usualName));
    const std::string owner(lastComponent(parentPath(name.name)));
    return shape.size() == 2 && network.outline().nodes()[name.owner].module->type() != "Linear"
        && owner.find("token") == owner.npos && std::regex_search(owner, usualName);
}

void quantize(Edit& edit)
{
    const int64_t bits = integerOption(edit, "bits", 2, 16);
    const int64_t largest = (int64_t{1} << (bits - 1)) - 1;
    Strings tables;
    const std::vector<TensorId> picked = weightMatrices(edit, [&](size_t index) {
        const Outline::TensorName& name = edit.network.outline().tensorNames()[index];
        const bool isTable =
            !edit.selection.namedTensors[index] && isPositionTable(edit.network, name);
        if (isTable)
            tables.push_back(name.name);
        return isTable;
    });
    replaceValues(edit, picked, [&](const at::Tensor& weight, TensorId id) {
        const at::Tensor step = stepsPerChannel(weight, outputAxis(edit.network, id), largest);
        return weight.div(step).round().clamp(-largest, largest).mul(step);
    });
    edit.summary =
        concat("Rounded ", counted(std::ssize(picked), "tensor"), " to ", bits,
               " bits. They keep their dtype, so size and speed stay the same.",
               tables.empty() ? "" : concat(" Left as they are: ", abridged(tables, 3), '.'));
}

} // namespace

Transform quantizeTransform()
{
    return {
        .name = "quantize",
        .title = "Quantise weights",
        .help =
            "Rounds each weight matrix or kernel to the values that signed integers could hold, "
            "with one scale for each output channel.",
        .options = {{"bits", "Bits", 8.0, /*required=*/true}},
        .apply = quantize,
        .needsFloatWeights = true};
}

} // namespace moduscope
