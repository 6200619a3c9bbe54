#pragma once

#include "model/image/resample.h"

namespace moduscope {

/// Pillow's weights are in fixed point.
inline constexpr int fractionBits = 22;

/// Along one axis: the source pixels that make up each pixel of a stretch of the target.
struct Footprints {
    /// By target pixel. They never fall.
    std::vector<int> firsts;
    std::vector<int> counts;
    /// `widest` for each target pixel, filled up with zeros.
    std::vector<int32_t> weights;
    int widest = 0;

    /// For `count` pixels from `first` on, where `from` pixels become `to`.
    Footprints(int from, int to, Filter filter, int first, int count);

    /// The source pixels that are needed at all.
    int begin() const { return firsts.front(); }
    int end() const { return firsts.back() + counts.back(); }
};

} // namespace moduscope
