#pragma once

#include "model/eval/evaluation.h"

namespace moduscope {

/// How a run did on one sample, whatever its task.
struct SampleOutcome {
    int64_t sample = 0;
    /// An index into the run's predictions: the sample's largest mistake, or else its largest hit.
    size_t prediction = 0;
    /// Of its tokens, pixels or boxes. A sample with tags counts once, and is right if all are.
    int64_t hits = 0;
    int64_t count = 0;
};

/// Ascending by sample, for those that have a prediction.
std::vector<SampleOutcome> outcomesOf(const Evaluation& run);

/// Null if there is none.
const SampleOutcome* findOutcome(const std::vector<SampleOutcome>& outcomes, int64_t sample);

} // namespace moduscope
