#pragma once

#include "model/eval/evaluate.h"

namespace moduscope {

/// In what portions, and on how many threads, an evaluation goes through its samples.
struct Schedule {
    /// The samples to read together. A chunk becomes several batches where shapes differ.
    std::vector<std::vector<int64_t>> chunks;
    /// The threads that each read chunks of their own.
    int lanes = 1;
    /// They run them too. Otherwise the evaluation's own thread does.
    bool lanesCompute = false;

    Schedule(const Network& network, const Dataset& data, const EvaluationOptions& options);
};

} // namespace moduscope
