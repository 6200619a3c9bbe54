#include "model/inspect/language_kind.h"

#include "model/core/torch_types.h"
#include "model/graph/program.h"
#include "model/inspect/classifier.h"
#include "model/runtime/inputs.h"
#include "model/runtime/runner.h"

#include <algorithm>

namespace moduscope {
namespace {

bool hasClassEndingIn(const Network& network, std::string_view ending)
{
    return std::ranges::any_of(network.outline().nodes(), [&](const Outline::Node& node) {
        return node.module->type().ends_with(ending);
    });
}

bool isAsWideAsEmbedding(const Network& network)
{
    const std::vector<ScoreOutput> outputs = rankOutputs(network);
    if (outputs.empty() || !outputs.front().layer || hasClassEndingIn(network, "Classification"))
        return false;
    const Outline& outline = network.outline();
    // Only the largest counts, as that of token types has as many rows as a sentiment has classes.
    int64_t rows = -1;
    for (const Outline::TensorName& name : outline.tensorNames()) {
        const Outline::Node& owner = outline.nodes()[name.owner];
        if (const Shape shape = network.tensor(name.tensor).value.shape();
            owner.module->type().ends_with("Embedding") && shape.size() == 2
            && lastComponent(owner.path).find("pos") == std::string::npos)
            rows = std::max(rows, shape.front());
    }
    return rows == likelyClassCount(network);
}

const NamedTensor* idsAmong(const NamedTensors& inputs, bool ofDecoder)
{
    const auto areIds = [](const NamedTensor& input) {
        return input.value.dtype().starts_with("int") && input.value.shape().size() == 2
            && input.value.elementCount() > 0;
    };
    auto found = std::ranges::find(inputs, ofDecoder ? "decoder_input_ids" : "input_ids",
                                   &NamedTensor::name);
    if (found == inputs.end() && !ofDecoder)
        found = inputs.begin();
    return found != inputs.end() && areIds(*found) ? &*found : nullptr;
}

} // namespace

LanguageKind languageKindOf(const Network& network)
{
    if (!network.hasProgram())
        return LanguageKind::None;
    const std::vector<InputSpec>& inputs = network.program().listing().inputs;
    const auto takes = [&](const char* name) {
        return std::ranges::count(inputs, name, &InputSpec::name) > 0;
    };
    if (inputs.empty()
        || !(takes("input_ids") || inputs.front().dtype.empty()
             || inputs.front().dtype.starts_with("int")))
        return LanguageKind::None;
    if (hasClassEndingIn(network, "ForMaskedLM") || hasClassEndingIn(network, "ForPreTraining"))
        return LanguageKind::Masked;
    if (isCausalLanguageModel(network))
        return LanguageKind::Causal;
    if (!hasClassEndingIn(network, "Embedding") || !isAsWideAsEmbedding(network))
        return LanguageKind::None;
    return takes("decoder_input_ids") ? LanguageKind::EncoderDecoder : LanguageKind::Causal;
}

void requireNoReadingAhead(const Network& network, const Progress& progress)
{
    // BERT's class of this name is causal only if its configuration says so.
    const bool isKnown =
        isCausalLanguageModel(network) && !hasClassEndingIn(network, "BertLMHeadModel");
    const std::optional<ExampleInput> example = exampleInput(network);
    const NamedTensor* ids = example ? idsAmong(example->tensors, false) : nullptr;
    if (isKnown || ids == nullptr || languageKindOf(network) != LanguageKind::Causal)
        return;
    NamedTensors changed = example->tensors;
    const at::Tensor others = ids->value.torch().clone();
    others.select(1, -1).copy_(others.select(1, -1).eq(0));
    changed[size_t(ids - example->tensors.data())].value = Tensor(others);

    Runner runner(network, {});
    const auto scoresFor = [&](const NamedTensors& inputs) {
        const NamedTensors outputs = runner.run(inputs, {progress.stop}).outputs;
        return outputs.at(rankOutputs(network).at(0).index).value.torch();
    };
    const at::Tensor before = scoresFor(example->tensors);
    if (before.dim() == 3 && before.size(1) > 1
        && relativeError(scoresFor(changed).slice(1, 0, -1), before.slice(1, 0, -1)) > 1e-4)
        fail("the model's scores at one token depend on later tokens, so they do not predict the "
             "next one");
}

std::vector<int64_t> tokenIdsIn(const NamedTensors& inputs, bool ofDecoder)
{
    const NamedTensor* ids = idsAmong(inputs, ofDecoder);
    if (ids == nullptr)
        return {};
    const at::Tensor row = packed(ids->value.torch()[0].to(at::kLong));
    return {row.const_data_ptr<int64_t>(), row.const_data_ptr<int64_t>() + row.numel()};
}

} // namespace moduscope
