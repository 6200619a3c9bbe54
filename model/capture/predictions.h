#pragma once

#include "model/core/network.h"

namespace moduscope {

/// What a model makes of the first sample.
struct Predictions {
    struct Entry {
        int64_t classId = 0;
        double probability = 0;
    };

    /// The likeliest, best first. Empty if the outputs are not scores.
    std::vector<Entry> top;
    int64_t classCount = 0;
    /// They are a language model's.
    bool areTokens = false;
};

/// Of scores for each token, those at `position` count, and by default a language model's last. If
/// the classes `areTags`, each has a probability of its own.
Predictions topPredictions(const Network& network, const NamedTensors& outputs,
                           std::optional<int64_t> position = std::nullopt, int64_t top = 5,
                           bool areTags = false);

/// The rows of the largest embedding table; 0 if there is none.
int64_t vocabularySize(const Network& network);

} // namespace moduscope
