#pragma once

#include "model/eval/evaluate.h"

namespace moduscope {

/// In what portions, and on how many threads, an evaluation goes through its samples.
struct Schedule {
    /// The samples to read together. A chunk becomes several batches where shapes differ.
    std::vector<std::vector<int64_t>> chunks;
    /// How many times as large all chunks are as the first.
    int64_t timesTheFirst = 0;
    /// The threads that each read chunks of their own.
    int lanes = 1;
    /// They run them too. Otherwise the evaluation's own thread does.
    bool lanesCompute = false;

    Schedule(const Network& network, const Dataset& data, const EvaluationOptions& options);
};

} // namespace moduscope
