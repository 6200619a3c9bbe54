#include "model/inspect/score_reading.h"

#include "model/graph/program.h"
#include "model/inspect/classifier.h"
#include "model/inspect/weight_norm.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/full_like.h>
#include <ATen/ops/zeros_like.h>

namespace moduscope {
namespace {

/// What rankOutputs() says, with indices into a run's results. A script may return fewer tensors
/// than it lists, or more.
std::vector<ScoreOutput> rankResults(const Network& network, const NamedTensors& results)
{
    const std::vector<OutputSpec>& listed = network.program().listing().outputs;
    std::vector<ScoreOutput> ranked = rankOutputs(network);
    if (listed.size() == results.size())
        return ranked;
    const ScoreSettings& settings = network.origin().scores;
    std::vector<ScoreOutput> found;
    for (size_t index = 0; index < results.size(); ++index) {
        const std::string& name = results[index].name;
        if (!settings.output.empty() && settings.output != name
            && settings.output != std::to_string(index))
            continue;
        const auto known = std::ranges::find_if(ranked, [&](const ScoreOutput& output) {
            return listed[output.index].name == name || listed.size() == 1;
        });
        ScoreOutput& output = found.emplace_back(
            known != ranked.end() ? *known
                                  : ScoreOutput{.kind = settings.kind.value_or(ScoreKind::Logits)});
        output.index = index;
        output.rank += name == "logits" ? 1 << 10 : 0;
    }
    std::ranges::stable_sort(found, std::greater(), &ScoreOutput::rank);
    return found;
}

} // namespace

std::optional<ScoreReading> ScoreReading::of(const Network& network, const NamedTensors& outputs,
                                             const Suits& suits, int64_t classes)
{
    std::vector<ScoreOutput> ranked = rankResults(network, outputs);
    if (const std::string& wanted = network.origin().scores.output;
        ranked.empty() && !wanted.empty()) {
        Strings names;
        for (const NamedTensor& output : outputs)
            names.push_back(concat(output.name.empty() ? concat(names.size()) : output.name, ' ',
                                   shapeText(output.value.shape())));
        fail("the model has no output ", inQuotes(wanted), "; it gives ", abridged(names, 12));
    }
    // Features are never scored in the place of a head whose shape does not suit.
    const bool hasHead = !ranked.empty() && ranked.front().isDirect;
    std::erase_if(ranked, [&](const ScoreOutput& output) {
        const Tensor& value = outputs[output.index].value;
        return !value.torch().is_floating_point() || value.elementCount() == 0
            || (hasHead && !output.isDirect) || (suits && !suits(value));
    });
    if (ranked.empty())
        return std::nullopt;

    const auto fitsData = [&, best = ranked.front().rank](const ScoreOutput& output) {
        if (output.rank < best || !output.layer)
            return false;
        const std::string weight = weightOf(network, network.outline().nodes()[*output.layer].path);
        return std::max<int64_t>(2, network.tensor(weight).value.shape().front()) == classes;
    };
    if (std::ranges::any_of(ranked, fitsData))
        std::erase_if(ranked, std::not_fn(fitsData));
    requireClearOutput(network, ranked);
    ScoreReading reading(ScoreKind::Logits);
    reading.m_output = ranked.front().index;
    reading.m_kind = ranked.front().kind;
    reading.m_isLogarithm = ranked.front().isLogarithm;
    return reading;
}

Tensor ScoreReading::forEachClass(const Tensor& scores, int64_t classes) const
{
    const at::Tensor values = scores.torch().to(at::kFloat);
    const bool isSingle = values.size(-1) == 1;
    if (m_kind == ScoreKind::Regression) {
        if (isSingle)
            return Tensor(values.sub(at::arange(std::max<int64_t>(2, classes), values.options()))
                              .square()
                              .neg());
        // To each one-hot target.
        return Tensor(values.mul(2).sub(values.square().sum(-1, true)).sub(1));
    }
    if (!isSingle)
        return Tensor(values);
    if (!m_kind)
        throw scoreKindQuestion(
            "the model gives one score that is never negative, but comes from no sigmoid");
    if (m_isLogarithm)
        return Tensor(at::cat({values.expm1().neg().clamp_min(1e-30).log(), values}, -1));
    // The softmax of (0, x) is the sigmoid of x.
    return Tensor(at::cat(
        {m_kind == ScoreKind::Logits ? at::zeros_like(values) : values.neg().add(1), values}, -1));
}

Tensor logLikelihoods(const Tensor& scores, ScoreKind kind)
{
    const at::Tensor& values = scores.torch();
    if (kind == ScoreKind::Regression)
        return scores;
    // A sigmoid for each class gives probabilities that do not add up to 1.
    return Tensor(
        (kind == ScoreKind::Logits ? values : values.clamp_min(1e-30).log()).log_softmax(-1));
}

Tensor probabilitiesOf(const Tensor& scores, ScoreKind kind)
{
    if (kind == ScoreKind::Regression)
        return Tensor(at::full_like(scores.torch(), NAN));
    return kind == ScoreKind::Logits ? Tensor(scores.torch().softmax(-1)) : scores;
}

Error scoreKindQuestion(const std::string& cause)
{
    using Setting = Answer::Setting;
    return Error(
        concat(cause,
               ". Say what the scores are with --scores logits, probabilities or regression"),
        {},
        {{Setting::Scores, "logits", "Logits"},
         {Setting::Scores, "probabilities", "Probabilities"},
         {Setting::Scores, "regression", "A regression on the class ids"}});
}

} // namespace moduscope
