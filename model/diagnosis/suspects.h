#pragma once

#include "model/diagnosis/embedding.h"
#include <set>

namespace moduscope {

/// A sample whose label is more likely wrong than right.
struct Suspect {
    /// An index into the run's predictions.
    size_t prediction = 0;
    int64_t suggested = 0;
    /// The probability that the label is wrong.
    double score = 0;
};

/// Why findSuspects() cannot work on that run. Empty if it can.
std::string obstacleToSuspects(const Evaluation& run);

/// The likeliest first. Labels are taken to be the true classes after some have slipped. How often
/// they slip, and how far to trust the scores and the labels of the neighbours, is fitted to the
/// run itself. `embedding` may be null. The `settled` samples are left out. Throws Error with the
/// obstacle.
std::vector<Suspect> findSuspects(const Evaluation& run, const Embedding* embedding,
                                  const std::set<int64_t>& settled, const Progress& progress);

} // namespace moduscope
