#pragma once

#include "model/image/preprocessing.h"

namespace moduscope {

/// A label for each pixel, top row first.
struct Mask {
    /// Set in a label that is a colour, whose lower bytes are red, green and blue.
    static constexpr int32_t colourFlag = 1 << 24;

    int width = 0;
    int height = 0;
    std::vector<int32_t> labels;
    /// It is from a JPEG file, so it was cut at half its range, into 0 and 255.
    bool wasLossy = false;

    Mask() = default;
    /// Of zeros. Throws what Image::checkSize() does.
    Mask(int64_t columns, int64_t rows);

    /// A grey is its value, as if the file had one channel.
    static int32_t labelOf(int32_t red, int32_t green, int32_t blue)
    {
        return red == green && green == blue ? red : colourFlag | red << 16 | green << 8 | blue;
    }
    /// "7", or "#800000".
    static std::string textOf(int32_t label);
};

/// The indices of a palette, the values of a grey image of up to 16 bits, or else the colours.
Mask readMask(const std::filesystem::path& path);

Mask decodePngMask(std::span<const uint8_t> bytes);
/// See decodeWithMagick().
Mask decodeMaskWithMagick(std::span<const uint8_t> bytes, std::string_view format);

/// Resized and cropped as its image is, with each pixel taken from the nearest. What a crop adds
/// gets `padding`.
Mask fitted(const Mask& mask, const Preprocessing& steps, int32_t padding);

} // namespace moduscope
