#pragma once

#include "model/image/image.h"

#include <array>

namespace moduscope {

enum class Filter { Bilinear, Bicubic, Lanczos, Nearest };

std::string_view filterName(Filter filter);
/// Throws Error for an unknown one.
Filter filterNamed(std::string_view name);

/// With antialiasing, equal to Pillow's to the bit. LibTorch's own 8-bit kernel rounds its weights
/// more coarsely, and is off by a grey level here and there.
Image resized(const Image& image, int64_t width, int64_t height, Filter filter = Filter::Bilinear);

/// Where libraries differ in cropping the centre.
struct CropStyle {
    /// Half an odd margin rounds down, as in transformers, and not to even, as in torchvision.
    bool roundsDown = false;
    /// What a smaller image is padded with.
    std::array<uint8_t, 3> fill = {};

    /// Where the crop starts; negative where it pads.
    int offset(int size, int wanted) const;

    bool operator==(const CropStyle&) const = default;
};

Image centreCropped(const Image& image, int width, int height, const CropStyle& style = {});

} // namespace moduscope
