#pragma once

#include "model/data/image.h"

namespace moduscope {

enum class Filter { Bilinear, Bicubic, Lanczos, Nearest };

std::string_view filterName(Filter filter);
/// Throws Error for an unknown one.
Filter filterNamed(std::string_view name);

/// With antialiasing, equal to Pillow's to the bit. LibTorch's own 8-bit kernel rounds its weights
/// more coarsely, and is off by a grey level here and there.
Image resized(const Image& image, int64_t width, int64_t height, Filter filter = Filter::Bilinear);

/// torchvision's CenterCrop, which pads a smaller image with black.
Image centreCropped(const Image& image, int width, int height);

} // namespace moduscope
