#pragma once

#include "model/data/image.h"

namespace moduscope {

/// Bilinear with antialiasing, equal to Pillow's to the bit. LibTorch's own 8-bit kernel rounds
/// its weights more coarsely, and is off by a grey level here and there.
Image resized(const Image& image, int64_t width, int64_t height);

/// torchvision's CenterCrop, which pads a smaller image with black.
Image centreCropped(const Image& image, int width, int height);

} // namespace moduscope
