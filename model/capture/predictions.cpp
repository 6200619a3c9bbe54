#include "model/capture/predictions.h"

#include "model/inspect/language_kind.h"
#include "model/inspect/score_reading.h"

#include <ATen/core/Tensor.h>

#include <algorithm>
#include <cmath>

namespace moduscope {

Predictions topPredictions(const Network& network, const NamedTensors& outputs,
                           std::optional<int64_t> position, int64_t top, bool areTags)
{
    std::optional<ScoreReading> reading;
    try {
        reading = ScoreReading::of(network, outputs);
    } catch (const Error&) {
        return {}; // an evaluation asks which output is meant
    }
    if (!reading || reading->kind() == ScoreKind::Regression)
        return {};
    at::Tensor scores = outputs[reading->output()].value.torch();
    const bool areTokens = scores.dim() == 3 && languageKindOf(network) != LanguageKind::None;
    if (scores.dim() == 3 && (areTokens || position))
        scores = scores.select(1, std::min(position.value_or(-1), scores.size(1) - 1));
    if (scores.dim() != 2 || scores.size(-1) < 2)
        return {};
    scores = scores[0].to(at::kDouble);

    const auto [values, ids] = (areTags && reading->kind() == ScoreKind::Logits
                                    ? scores.sigmoid()
                                    : probabilitiesOf(Tensor(scores), reading->kind()).torch())
                                   .topk(std::min(top, scores.size(0)));
    Predictions result{.classCount = scores.size(0), .areTokens = areTokens};
    for (int64_t i = 0; i < ids.size(0) && !std::isnan(values[i].item<double>()); ++i)
        result.top.push_back({ids[i].item<int64_t>(), values[i].item<double>()});
    return result;
}

int64_t vocabularySize(const Network& network)
{
    int64_t rows = 0;
    for (const Outline::TensorName& name : network.outline().tensorNames()) {
        const std::string_view type = network.outline().nodes()[name.owner].module->type();
        if (!type.ends_with("Embedding") && type != "EmbeddingBag")
            continue;
        if (const Shape shape = network.tensor(name.tensor).value.shape(); shape.size() == 2)
            rows = std::max(rows, shape.front());
    }
    return rows;
}

} // namespace moduscope
