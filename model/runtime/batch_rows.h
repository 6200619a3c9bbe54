#pragma once

#include "model/core/network.h"

namespace moduscope {

/// What a model's file says of the batch size.
struct RowLimits {
    int64_t least = 1;
    int64_t most = INT64_MAX;
    /// The size that it was recorded at, unless others are declared.
    int64_t recorded = 0;

    explicit RowLimits(const Network& network);
};

/// Of tensors with `rows` samples, `count` from `first` on. Padding repeats the last sample, which
/// is sure to be valid.
NamedTensors rowsOf(NamedTensors inputs, int64_t rows, int64_t first, int64_t count);

} // namespace moduscope
