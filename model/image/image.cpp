#include "model/image/image.h"

#include "model/base/error.h"
#include "model/base/files.h"

#include <algorithm>
#include <regex>

namespace moduscope {
namespace {

constexpr std::string_view jpegSignature = "\xFF\xD8\xFF";
constexpr std::string_view pngSignature = "\x89PNG";

bool looksLikeWebp(std::string_view start)
{
    return start.starts_with("RIFF") && start.size() > 8 && start.substr(8).starts_with("WEBP");
}

/// Empty unless it is one of the types for decodeWithMagick().
std::string_view rareFormatOf(std::string_view start)
{
    using namespace std::string_view_literals;
    static const std::regex portable(R"(^P[1-6]\s+(#.*\s*)*(\d+\s+\d*|$))");
    // Text may start with BM too, but the length of a header has zeros.
    if (start.starts_with("BM") && start.size() > 15 && start[15] == '\0')
        return "BMP";
    for (const std::string_view signature : {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}) {
        if (start.starts_with(signature))
            return "TIFF";
    }
    if (start.starts_with("GIF87a") || start.starts_with("GIF89a"))
        return "GIF";
    return std::regex_search(std::string(start.substr(0, 16)), portable) ? "PNM" : "";
}

} // namespace

Image::Image(int64_t columns, int64_t rows, int channelCount)
    : width(int(columns))
    , height(int(rows))
    , channels(channelCount)
{
    checkSize(columns, rows);
    pixels.resize(size_t(columns * rows * channelCount));
}

void Image::checkSize(int64_t columns, int64_t rows)
{
    constexpr int64_t maxPixels = 200'000'000;
    if (columns < 1 || rows < 1 || columns > maxPixels / rows)
        fail("an image of ", columns, " × ", rows, " pixels is outside the limits");
}

bool looksLikeImage(std::string_view start)
{
    return start.starts_with(jpegSignature) || start.starts_with(pngSignature)
        || looksLikeWebp(start) || !rareFormatOf(start).empty();
}

bool isNamedLikeImage(std::string_view name)
{
    static const Strings extensions = {"jpg", "jpeg", "jpe", "jfif", "png", "webp", "bmp",
                                       "tif", "tiff", "gif", "ppm",  "pgm", "pbm",  "pnm"};
    const size_t dot = name.rfind('.');
    return dot != name.npos && std::ranges::count(extensions, lowercase(name.substr(dot + 1))) > 0;
}

ImageFile::ImageFile(const std::filesystem::path& path)
    : content(readStart(path, size_t{1} << 30))
    , format(content.starts_with(jpegSignature)      ? "JPEG"
                 : content.starts_with(pngSignature) ? "PNG"
                 : looksLikeWebp(content)            ? "WebP"
                                                     : rareFormatOf(content))
{
    if (format.empty())
        fail("it is not a ", imageTypes, " image");
}

Image ImageFile::decode() const
{
    if (format == "JPEG")
        return decodeJpeg(bytes());
    if (format == "WebP")
        return decodeWebp(bytes());
    return format == "PNG" ? decodePng(bytes()) : decodeWithMagick(bytes(), format);
}

Image readImage(const std::filesystem::path& path)
{
    return ImageFile(path).decode();
}

Image toGrey(const Image& rgb)
{
    Image grey(rgb.width, rgb.height, 1);
    for (size_t i = 0; i < grey.pixels.size(); ++i) {
        const uint8_t* pixel = &rgb.pixels[3 * i];
        // The ITU-R 601 luma weights in 16-bit fixed point.
        grey.pixels[i] =
            uint8_t((19595 * pixel[0] + 38470 * pixel[1] + 7471 * pixel[2] + 32768) >> 16);
    }
    return grey;
}

} // namespace moduscope
