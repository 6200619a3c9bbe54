#include "model/base/error.h"
#include "model/image/mask.h"

#include <magick/api.h>

#include <array>
#include <memory>
#include <mutex>
#include <thread>

namespace moduscope {
namespace {

struct Failure : ExceptionInfo {
    Failure() { GetExceptionInfo(this); }
    ~Failure() { DestroyExceptionInfo(this); }
    Failure(const Failure&) = delete;
    Failure& operator=(const Failure&) = delete;
};

void initialise()
{
    InitializeMagickEx(nullptr, MAGICK_OPT_NO_SIGNAL_HANDER, nullptr);
    SetMagickResourceLimit(PixelsResource, 200'000'000);
    SetMagickResourceLimit(DiskResource, 0);
}

/// Of red, green and blue.
std::array<int, 3> bitsOfBmp(std::span<const uint8_t> file)
{
    constexpr size_t headerSize = 14;
    constexpr size_t depth = 28;
    constexpr size_t compression = 30;
    constexpr size_t greenMask = 58;
    if (file.size() <= greenMask + 1 || file[headerSize] < 40 || file[depth] != 16)
        return {8, 8, 8};
    return {5, file[compression] == 3 && file[greenMask + 1] == 0x07 ? 6 : 5, 5};
}

using Decoded = std::unique_ptr<::Image, decltype(&DestroyImageList)>;

Decoded decodedByMagick(std::span<const uint8_t> bytes, std::string_view format)
{
    // Starting it sets OpenMP's thread count for the calling thread, which LibTorch shares.
    static std::once_flag once;
    std::call_once(once, [] { std::jthread starter(initialise); });

    // With its format fixed, a file cannot reach any of the library's other decoders.
    const std::unique_ptr<ImageInfo, decltype(&DestroyImageInfo)> info(CloneImageInfo(nullptr),
                                                                       DestroyImageInfo);
    format.copy(info->magick, format.size());
    concat(format, ':').copy(info->filename, format.size() + 1);
    info->subrange = 1;
    Failure failure;
    Decoded decoded(BlobToImage(info.get(), bytes.data(), bytes.size(), &failure),
                    DestroyImageList);
    if (!decoded || failure.severity >= ErrorException)
        fail("it is a damaged ", format, " image: ",
             failure.reason != nullptr ? lowercase(failure.reason) : "it cannot be decoded");
    if (decoded->colorspace == CMYKColorspace)
        TransformColorspace(decoded.get(), RGBColorspace);

    Image::checkSize(int64_t(decoded->columns), int64_t(decoded->rows));
    return decoded;
}

/// Red, green and blue, stretched to 16 bits.
std::vector<uint16_t> valuesOf(const Decoded& decoded)
{
    std::vector<uint16_t> values(3 * decoded->columns * decoded->rows);
    if (Failure failure; DispatchImage(decoded.get(), 0, 0, decoded->columns, decoded->rows, "RGB",
                                       ShortPixel, values.data(), &failure)
        == MagickFail)
        fail("its pixels cannot be read");
    return values;
}

} // namespace

Mask decodeMaskWithMagick(std::span<const uint8_t> bytes, std::string_view format)
{
    const Decoded decoded = decodedByMagick(bytes, format);
    Mask mask(int64_t(decoded->columns), int64_t(decoded->rows));
    if (decoded->depth > 16)
        fail("it has ", decoded->depth, " bits for each pixel, and a mask may have 16 at most");
    if (Failure failure; decoded->storage_class == PseudoClass && decoded->colors > 2
        && decoded->colors <= 256
        && AcquireImagePixels(decoded.get(), 0, 0, decoded->columns, decoded->rows, &failure)
            != nullptr) {
        std::copy_n(AccessImmutableIndexes(decoded.get()), mask.labels.size(), mask.labels.begin());
        return mask;
    }
    const std::vector<uint16_t> values = valuesOf(decoded);
    for (size_t at = 0; at < mask.labels.size(); ++at) {
        const uint16_t* rgb = &values[3 * at];
        mask.labels[at] = decoded->depth > 8 && rgb[0] == rgb[1] && rgb[1] == rgb[2]
            ? rgb[0]
            : Mask::labelOf(rgb[0] >> 8, rgb[1] >> 8, rgb[2] >> 8);
    }
    return mask;
}

Image decodeWithMagick(std::span<const uint8_t> bytes, std::string_view format)
{
    const Decoded decoded = decodedByMagick(bytes, format);
    Image image(int64_t(decoded->columns), int64_t(decoded->rows), 3);
    const std::vector<uint16_t> values = valuesOf(decoded);
    // As Pillow does, the significant bits are stretched to a byte, rounding down.
    const std::array<int, 3> bits = format == "BMP" ? bitsOfBmp(bytes) : std::array{8, 8, 8};
    for (size_t i = 0; i < values.size(); ++i)
        image.pixels[i] =
            uint8_t((values[i] >> (16 - bits[i % 3])) * 255 / ((1 << bits[i % 3]) - 1));
    return image;
}

} // namespace moduscope
