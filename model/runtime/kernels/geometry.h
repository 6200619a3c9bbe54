#pragma once

#include <ATen/core/ivalue.h>

#include <span>

namespace moduscope::ir {

/// Of a convolution of images. The lists have a size for each of the two axes.
struct Geometry {
    std::vector<int64_t> stride;
    std::vector<int64_t> padding;
    std::vector<int64_t> dilation;
    int64_t groups;

    /// Takes the four in that order.
    static Geometry of(std::span<const c10::IValue> arguments);

    std::vector<int64_t> outputShape(at::IntArrayRef input, const at::Tensor& weight) const;
};

} // namespace moduscope::ir
