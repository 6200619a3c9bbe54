#include "model/diagnosis/outcomes.h"

#include <algorithm>

namespace moduscope {

std::vector<SampleOutcome> outcomesOf(const Evaluation& run)
{
    std::vector<SampleOutcome> outcomes;
    for (std::span<const Prediction> rest = run.predictions; !rest.empty();) {
        const std::span<const Prediction> own = firstSampleOf(rest);
        rest = rest.subspan(own.size());
        const Prediction& leading = *std::ranges::max_element(
            own, {}, [](const Prediction& one) { return std::pair(!one.isRight(), one.count); });
        SampleOutcome outcome{leading.sample, size_t(&leading - run.predictions.data())};
        for (const Prediction& one : run.task == &multiLabel() ? std::span(&leading, 1) : own) {
            outcome.hits += one.isRight() ? one.count : 0;
            outcome.count += one.count;
        }
        outcomes.push_back(outcome);
    }
    return outcomes;
}

const SampleOutcome* findOutcome(const std::vector<SampleOutcome>& outcomes, int64_t sample)
{
    const auto found = std::ranges::lower_bound(outcomes, sample, {}, &SampleOutcome::sample);
    return found != outcomes.end() && found->sample == sample ? &*found : nullptr;
}

} // namespace moduscope
