#pragma once

#include "model/image/image.h"

namespace moduscope {

inline constexpr int uprightOrientation = 1;

/// The EXIF orientation, 1 to 8, of a JPEG, PNG or WebP file. It reads no pixels. A file that has
/// none or cannot be read is upright.
int readOrientation(const std::filesystem::path& path);

/// Pillow's `ImageOps.exif_transpose`.
Image turnedUpright(Image image, int orientation);

} // namespace moduscope
