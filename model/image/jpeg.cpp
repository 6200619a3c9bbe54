#include "model/base/error.h"
#include "model/image/image.h"

#include <turbojpeg.h>

#include <memory>

namespace moduscope {
namespace {

/// JPEG files store CMYK inverted: 255 is no ink.
Image inkToRgb(const Image& ink)
{
    Image rgb(ink.width, ink.height, 3);
    for (size_t i = 0; i < rgb.pixels.size(); ++i) {
        const uint8_t* pixel = &ink.pixels[i / 3 * 4];
        rgb.pixels[i] = uint8_t((pixel[i % 3] * pixel[3] + 127) / 255);
    }
    return rgb;
}

} // namespace

Image decodeJpeg(std::span<const uint8_t> bytes)
{
    const std::unique_ptr<void, int (*)(tjhandle)> decoder(tjInitDecompress(), tjDestroy);
    const auto check = [&](int status) {
        if (status == 0)
            return;
        // Pillow ignores warnings, such as stray bytes between markers, but not a cut-off file.
        const std::string_view message = tjGetErrorStr2(decoder.get());
        if (tjGetErrorCode(decoder.get()) == TJERR_FATAL || message.starts_with("Premature end"))
            fail("damaged JPEG image: ", message);
    };

    int width = 0;
    int height = 0;
    int subsampling = 0;
    int colours = 0;
    const int status = tjDecompressHeader3(decoder.get(), bytes.data(), bytes.size(), &width,
                                           &height, &subsampling, &colours);
    if (width < 1) // an unusual subsampling is reported as an error, yet decodes
        check(status);

    const bool isInk = colours == TJCS_CMYK || colours == TJCS_YCCK;
    Image image(width, height, isInk ? 4 : 3);
    check(tjDecompress2(decoder.get(), bytes.data(), bytes.size(), image.pixels.data(), width, 0,
                        height, isInk ? TJPF_CMYK : TJPF_RGB, TJFLAG_ACCURATEDCT));
    return isInk ? inkToRgb(image) : image;
}

} // namespace moduscope
