#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

namespace moduscope {

/// Eight bits a channel, interleaved, top row first.
struct Image {
    int width = 0;
    int height = 0;
    int channels = 3;
    std::vector<uint8_t> pixels;

    Image() = default;
    /// Black. Throws what checkSize() does.
    Image(int64_t columns, int64_t rows, int channelCount);
    /// Throws Error for a size that only a damaged or hostile file would have.
    static void checkSize(int64_t columns, int64_t rows);

    uint8_t* row(int y) { return pixels.data() + size_t(y) * width * channels; }
    const uint8_t* row(int y) const { return pixels.data() + size_t(y) * width * channels; }
};

/// For messages.
inline constexpr std::string_view imageTypes = "JPEG, PNG, WebP, BMP, TIFF, GIF, PPM or PGM";

/// Whether a file that starts like this is an image of one of those types.
bool looksLikeImage(std::string_view start);
bool isNamedLikeImage(std::string_view name);

/// The bytes of an image of one of those types.
struct ImageFile {
    /// Throws Error for any other file.
    explicit ImageFile(const std::filesystem::path& path);

    std::span<const uint8_t> bytes() const
    {
        return {reinterpret_cast<const uint8_t*>(content.data()), content.size()};
    }
    /// See readImage().
    Image decode() const;

    std::string content;
    /// "JPEG", "PNG", "WebP", or one that decodeWithMagick() takes.
    std::string_view format;
};

/// Decodes an image file to RGB as Pillow's `convert("RGB")` does, except that 16-bit grey
/// is scaled instead of clipped.
Image readImage(const std::filesystem::path& path);

Image decodeJpeg(std::span<const uint8_t> bytes);
Image decodePng(std::span<const uint8_t> bytes);
Image decodeWebp(std::span<const uint8_t> bytes);
/// The rarer types. `format` is GraphicsMagick's name for one: "BMP", "TIFF", "GIF" or "PNM".
Image decodeWithMagick(std::span<const uint8_t> bytes, std::string_view format);

/// Pillow's `convert("L")`.
Image toGrey(const Image& rgb);

} // namespace moduscope
