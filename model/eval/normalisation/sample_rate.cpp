#include "model/eval/normalisation/sample_rate.h"

#include "model/eval/engine/feed.h"
#include "model/eval/metrics/assignment.h"
#include "model/eval/normalisation/fitness.h"
#include "model/eval/scores.h"

#include <ATen/core/Tensor.h>

#include <iomanip>

namespace moduscope {
namespace {

struct RateTrial {
    int64_t rate = 0;
    /// By sample and label.
    std::vector<double> hits;
    std::vector<float> predictions;
    std::vector<float> labels;
};

/// Without hits where the model fails at that rate.
RateTrial tryRate(SoundFiles& sounds, int64_t rate, const DataRequest& request)
{
    constexpr int64_t mostSounds = 48;
    RateTrial trial{rate};
    sounds.tryRate(rate);
    ScoreFinder finder(request.network, sounds);
    const auto consume = [&](const Batch& batch, const NamedTensors& outputs) {
        if (batch.samples.empty())
            return;
        const Scored scored = finder.find(outputs, labelsOf(batch, sounds));
        const at::Tensor predicted = scored.scores.torch().argmax(2);
        std::ranges::copy(scored.labels.toFloats(), std::back_inserter(trial.labels));
        std::ranges::copy(Tensor(predicted).toFloats(), std::back_inserter(trial.predictions));
        std::ranges::copy(Tensor(predicted.eq(scored.labels.torch())).toFloats(),
                          std::back_inserter(trial.hits));
    };
    try {
        Feed::Outcome outcome;
        Feed::run(request.network, sounds,
                  {.isExact = true, .samples = spreadOver(sounds, mostSounds)},
                  request.progress.stop, consume, outcome);
    } catch (const Error&) {
        return {rate};
    }
    return trial;
}

/// Counts as hits what the best order of the classes would make right.
void forgiveOrder(RateTrial& trial)
{
    std::vector<Prediction> pairs;
    pairs.reserve(trial.hits.size());
    for (size_t i = 0; i < trial.hits.size(); ++i)
        pairs.push_back({0, int64_t(trial.labels[i]), int64_t(trial.predictions[i])});
    const ConfusionMatrix matrix = countPredictions(pairs, {});
    const std::vector<size_t> columns = bestAssignment(matrix);
    for (size_t i = 0; i < pairs.size(); ++i)
        trial.hits[i] =
            columns[matrix.indexOf(pairs[i].truth)] == matrix.indexOf(pairs[i].predicted) ? 1 : 0;
}

Error questionOfRate(const std::vector<RateTrial>& trials)
{
    Strings rates;
    std::vector<Answer> answers;
    for (const RateTrial& trial : trials) {
        rates.push_back(concat(trial.rate));
        answers.push_back(
            {Answer::Setting::SampleRate, rates.back(), groupedDigits(trial.rate) + " Hz"});
    }
    return Error("nothing records the model's sample rate, the sounds have several, and none is "
                 "clearly best. Name it with --sample-rate "
                     + join(rates, "|"),
                 {}, answers);
}

} // namespace

void settleSampleRate(SoundFiles& sounds, const DataRequest& request)
{
    if (sounds.isRateKnown() || sounds.ownRates().empty()) {
        sounds.settle(sounds.rate());
        return;
    }
    request.progress.announce("Measuring the sample rate");
    const bool canMeasure = sounds.hasLabels() && sounds.obstacle().empty()
        && !request.network.origin().isHeadUntrained;
    std::vector<int64_t> rates = sounds.ownRates();
    rates.resize(std::min<size_t>(rates.size(), 3));
    rates.insert(rates.end(), {16'000, 8'000, 22'050, 44'100});
    std::vector<RateTrial> trials;
    for (const int64_t rate : rates) {
        if (std::ranges::count(trials, rate, &RateTrial::rate) == 0)
            trials.push_back(canMeasure ? tryRate(sounds, rate, request) : RateTrial{rate});
    }
    // A wrong order would hide the right rate, at which a run then asks about the order.
    if (sounds.classOrder().isGuessed && !sounds.hasTags())
        std::ranges::for_each(trials, forgiveOrder);
    const RateTrial& own = trials.front();
    const RateTrial& best = *std::ranges::max_element(
        trials, {}, [](const RateTrial& one) { return meanOf(one.hits); });
    const bool areAlike = sounds.ownRates().size() == 1;
    if (areAlike && !(lead(best.hits, own.hits) > 3)) {
        sounds.settle(own.rate, "Nothing records the model's rate, so it is that of the files.");
    } else if (canMeasure && std::ranges::all_of(trials, [&](const RateTrial& other) {
                   return areAlike || other.hits.empty() || other.predictions == best.predictions
                       || lead(best.hits, other.hits) > 2;
               })) {
        sounds.settle(best.rate,
                      concat("The rate was measured, and gets ", std::fixed, std::setprecision(1),
                             100 * meanOf(best.hits), "% right on some of the sounds."));
    } else {
        sounds.settle(own.rate, {}, questionOfRate(trials));
    }
}

} // namespace moduscope
