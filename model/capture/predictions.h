#pragma once

#include "model/core/network.h"

namespace moduscope {

/// What a model makes of the first sample.
struct Predictions {
    struct Entry {
        int64_t classId = 0;
        double probability = 0;
    };

    /// The five likeliest, best first. Empty if the outputs are not scores.
    std::vector<Entry> top;
    int64_t classCount = 0;
    /// They are a language model's, at the last position.
    bool areTokens = false;
};

Predictions topPredictions(const Network& network, const NamedTensors& outputs);

/// The rows of the largest embedding table; 0 if there is none.
int64_t vocabularySize(const Network& network);

} // namespace moduscope
