#pragma once

#include "model/core/device.h"
#include "model/core/network.h"

namespace moduscope {

/// Which score is explained.
struct Explained {
    int64_t classId = 0;
    /// Where the model has scores for each token: the position, by default the last.
    std::optional<int64_t> position;
    /// Tokens with these ids are taken as given, and add nothing. See Vocabulary::special.
    std::vector<int64_t> fixedIds;

    bool operator==(const Explained&) const = default;
};

/// How much each token of the first sample has added to the logarithm of that class's probability.
///
/// These are integrated gradients, by Captum's 50 steps of Gauss-Legendre quadrature, summed over
/// each token's embedding. They start from the mean embedding: near 0 a normalisation makes the
/// path so steep that the steps miss the integral many times over.
std::vector<double> attributeToTokens(const Network& network, const NamedTensors& inputs,
                                      const Explained& explained, const RunOptions& run,
                                      const Progress& progress);

} // namespace moduscope
