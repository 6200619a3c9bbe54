#pragma once

#include "model/eval/distributed/group.h"
#include "model/eval/evaluate.h"

namespace moduscope {

/// Evaluates this rank's partition. The last rank gets the evaluation of all samples, and the
/// others nothing. A run that is cancelled has no partial result.
std::optional<Evaluation> evaluateTogether(RankGroup& group, const Network& network,
                                           const Dataset& data, EvaluationOptions options,
                                           const Progress& progress);

} // namespace moduscope
