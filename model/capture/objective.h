#pragma once

#include "model/core/network.h"

namespace moduscope {

/// What gradients are taken of, summed over the samples.
///
/// The scores are those of ScoreReading. Of scores for each token the last position counts, and of
/// scores for each pixel the mean.
struct Objective {
    enum class Kind {
        Score,
        /// The cross-entropy, or a regression's squared error, with the class as the label.
        Loss,
    };

    Kind kind = Kind::Score;
    /// -1 is each sample's top class.
    int64_t classId = -1;

    /// For the first `rows` samples. Sets `firstClass` to the class of the first one.
    Tensor valueOf(const Network& network, const NamedTensors& outputs, int64_t rows,
                   int64_t& firstClass) const;

    bool operator==(const Objective&) const = default;
};

} // namespace moduscope
