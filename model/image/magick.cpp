#include "model/base/error.h"
#include "model/image/image.h"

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

} // namespace

Image decodeWithMagick(std::span<const uint8_t> bytes, std::string_view format)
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
    const std::unique_ptr<::Image, decltype(&DestroyImageList)> decoded(
        BlobToImage(info.get(), bytes.data(), bytes.size(), &failure), DestroyImageList);
    if (!decoded || failure.severity >= ErrorException)
        fail("it is a damaged ", format, " image: ",
             failure.reason != nullptr ? lowercase(failure.reason) : "it cannot be decoded");
    if (decoded->colorspace == CMYKColorspace)
        TransformColorspace(decoded.get(), RGBColorspace);

    Image image(int64_t(decoded->columns), int64_t(decoded->rows), 3);
    std::vector<uint16_t> values(image.pixels.size());
    if (DispatchImage(decoded.get(), 0, 0, decoded->columns, decoded->rows, "RGB", ShortPixel,
                      values.data(), &failure)
        == MagickFail)
        fail("its pixels cannot be read");
    // As Pillow does, the significant bits are stretched to a byte, rounding down.
    const std::array<int, 3> bits = format == "BMP" ? bitsOfBmp(bytes) : std::array{8, 8, 8};
    for (size_t i = 0; i < values.size(); ++i)
        image.pixels[i] =
            uint8_t((values[i] >> (16 - bits[i % 3])) * 255 / ((1 << bits[i % 3]) - 1));
    return image;
}

} // namespace moduscope
