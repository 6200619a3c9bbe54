#include "model/base/error.h"
#include "model/image/image.h"

#include <webp/demux.h>

#include <algorithm>
#include <memory>

namespace moduscope {

Image decodeWebp(std::span<const uint8_t> bytes)
{
    int width = 0;
    int height = 0;
    if (WebPGetInfo(bytes.data(), bytes.size(), &width, &height) == 0)
        fail("damaged WebP image: its header cannot be read");
    Image image(width, height, 3);

    // The decoder for animations reads still images too, and Pillow takes its first frame.
    const WebPData data{bytes.data(), bytes.size()};
    const std::unique_ptr<WebPAnimDecoder, decltype(&WebPAnimDecoderDelete)> decoder(
        WebPAnimDecoderNew(&data, nullptr), WebPAnimDecoderDelete);
    WebPAnimInfo info{};
    uint8_t* rgba = nullptr;
    int timestamp = 0;
    if (!decoder || WebPAnimDecoderGetInfo(decoder.get(), &info) == 0
        || int(info.canvas_width) != width || int(info.canvas_height) != height
        || WebPAnimDecoderGetNext(decoder.get(), &rgba, &timestamp) == 0)
        fail("damaged WebP image: it is truncated or its data is wrong");
    for (size_t i = 0; i < image.pixels.size() / 3; ++i)
        std::copy_n(rgba + 4 * i, 3, &image.pixels[3 * i]);
    return image;
}

} // namespace moduscope
