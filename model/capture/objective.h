#pragma once

#include "model/core/tensor.h"

namespace moduscope {

/// What gradients are taken of, summed over the samples.
///
/// The scores are the output named "logits", or else the first floating one. Of scores for each
/// token the last position counts, and of scores for each pixel the mean.
struct Objective {
    enum class Kind {
        Score,
        /// The cross-entropy, with the class as the label.
        Loss,
    };

    Kind kind = Kind::Score;
    /// -1 is each sample's top class.
    int64_t classId = -1;

    /// For the first `rows` samples. Sets `firstClass` to the class of the first one.
    Tensor valueOf(const NamedTensors& outputs, int64_t rows, int64_t& firstClass) const;

    bool operator==(const Objective&) const = default;
};

} // namespace moduscope
