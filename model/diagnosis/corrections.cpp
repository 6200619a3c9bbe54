#include "model/diagnosis/corrections.h"

#include "model/eval/metrics/score_table.h"
#include "model/eval/verdicts.h"

#include <algorithm>

namespace moduscope {
namespace {

/// Of equal scores the later class ranks first, as in Tally.
int64_t topFiveHit(const std::vector<float>& scores, int64_t label)
{
    int64_t ahead = 0;
    for (int64_t id = 0; id < std::ssize(scores); ++id)
        ahead += std::pair(scores[id], id) > std::pair(scores[label], label) ? 1 : 0;
    return ahead < topCount ? 1 : 0;
}

void scoreAgain(Evaluation& run, size_t index, int64_t label)
{
    Prediction& prediction = run.predictions[index];
    std::vector<float> scores = run.scores->row(int64_t(index));
    if (run.topFiveHits)
        *run.topFiveHits += topFiveHit(scores, label) - topFiveHit(scores, prediction.truth);
    const float own = std::exchange(scores[label], 0);
    prediction.loss = -std::log(own);
    prediction.margin = own - std::ranges::max(scores);
}

} // namespace

std::map<int64_t, int64_t> correctionsIn(const Decisions& decisions, const Evaluation& original,
                                         const Strings& names)
{
    std::map<int64_t, int64_t> corrections;
    for (const auto& [sample, decision] : decisions) {
        int64_t label = decision.label;
        if (!decision.name.empty() && !names.empty()
            && (label >= std::ssize(names) || names[label] != decision.name)) {
            label = std::ranges::find(names, decision.name) - names.begin();
            if (label == std::ssize(names))
                continue;
        }
        const auto found =
            std::ranges::lower_bound(original.predictions, sample, {}, &Prediction::sample);
        if (found != original.predictions.end() && found->sample == sample && found->truth != label
            && (!original.scores || label < original.scores->classes()))
            corrections[sample] = label;
    }
    return corrections;
}

Evaluation withCorrections(const Evaluation& original, Evaluation latest,
                           const std::map<int64_t, int64_t>& corrections, const Strings& names)
{
    const bool hasScores = latest.hasScoreRows();
    std::vector<int32_t> truths;
    latest.calibration = {};
    for (size_t index = 0; index < latest.predictions.size(); ++index) {
        Prediction& prediction = latest.predictions[index];
        const auto found = corrections.find(prediction.sample);
        const int64_t label =
            found == corrections.end() ? original.predictions[index].truth : found->second;
        if (hasScores && label != prediction.truth)
            scoreAgain(latest, index, label);
        prediction.truth = truths.emplace_back(int32_t(label));
        latest.calibration.add(prediction.confidence, prediction.isRight());
    }
    if (hasScores) {
        latest.scores = latest.scores->withTruths(std::move(truths));
    } else {
        latest.scores.reset();
        latest.topFiveHits.reset();
    }
    latest.corrected = {std::ssize(corrections), original.accuracy()};
    latest.sumUp(names);
    return latest;
}

} // namespace moduscope
