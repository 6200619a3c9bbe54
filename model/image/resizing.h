#pragma once

#include "model/image/resample.h"

namespace moduscope {

/// What a centre crop keeps of resized(), without the work for the rest. It does not pad.
Image resizedMiddle(const Image& image, int64_t width, int64_t height, Filter filter,
                    int64_t keptWidth, int64_t keptHeight, const CropStyle& style = {});

} // namespace moduscope
