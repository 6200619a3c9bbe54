#pragma once

#include "model/eval/evaluate.h"

namespace moduscope {

/// In what portions, and on how many threads, an evaluation goes through its samples.
struct Schedule {
    /// The samples to read together. A chunk becomes several batches where shapes differ.
    std::vector<std::vector<int64_t>> chunks;
    /// Above 1, each lane reads and runs chunks of its own. A single lane only reads ahead.
    int lanes = 1;

    Schedule(const Network& network, const Dataset& data, const EvaluationOptions& options);
};

} // namespace moduscope
