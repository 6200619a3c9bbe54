#pragma once

#include "model/eval/evaluation.h"

namespace moduscope {

// How far chance could move a result. The tokens or pixels of one sample tend to be right or wrong
// together, so for them whole samples are drawn. The draws are seeded, and so repeatable.

/// Wilson's 95% interval for a share of `count` independent things.
std::pair<double, double> wilsonInterval(double fraction, int64_t count);

/// The 95% percentile bootstrap of the accuracy. `predictions` are sorted by sample.
std::pair<double, double> resampledInterval(std::span<const Prediction> predictions);

/// McNemar's exact test: the chance that fair coins split at least this unevenly.
double mcNemarTest(int64_t fixed, int64_t broken);

/// The two-sided paired permutation test. `gains` has for each sample how many more of its tokens
/// or pixels are right in one run than in the other.
double permutationTest(std::vector<int64_t> gains);

} // namespace moduscope
