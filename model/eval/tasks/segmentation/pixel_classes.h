#pragma once

#include "model/data/dataset.h"

namespace moduscope {

/// The true and the predicted class of each pixel of one sample, top row first.
struct PixelClasses {
    int width = 0;
    int height = 0;
    std::vector<int32_t> truth;
    std::vector<int32_t> predicted;

    /// As an evaluation reads the outputs for the first sample of a batch with these labels. Null
    /// unless they are those of pixels. With `side`, only every nth pixel is taken, so that about
    /// so many remain along the longer side.
    static std::shared_ptr<const PixelClasses> of(const Network& network, const Dataset& data,
                                                  const NamedTensors& outputs, const Tensor& labels,
                                                  int side = INT32_MAX);
};

} // namespace moduscope
