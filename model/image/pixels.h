#pragma once

#include "model/image/preprocessing.h"

namespace moduscope {

/// Width and height after resizing, rounded as torchvision and timm round them.
std::pair<int64_t, int64_t> resizedSize(int64_t width, int64_t height, const Preprocessing& steps);

// The two halves of preprocessing. Between them an image is a quarter of its final size, which is
// the time to send it to a GPU.

/// Grey if need be, resized, cropped, and with its channels in the model's order. It ignores
/// Preprocessing::processor; fittedForModel() does not.
Image fitted(Image rgb, const Preprocessing& steps);

/// [channels, 256]: what each byte becomes by scaling and normalising.
Tensor levelsOf(const Preprocessing& steps);

/// Fitted images of one size as a batch: [images, channels, height, width].
Tensor normalised(std::span<const Image> images, const Preprocessing& steps);

} // namespace moduscope
