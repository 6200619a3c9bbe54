#include "model/image/pixels.h"

#include "model/image/resizing.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>

#include <algorithm>
#include <cmath>

namespace moduscope {

std::pair<int64_t, int64_t> resizedSize(int64_t width, int64_t height, const Preprocessing& steps)
{
    using Sizing = Preprocessing::Sizing;
    if (steps.resize) {
        const int64_t shorter = std::min(width, height);
        return {*steps.resize * width / shorter, *steps.resize * height / shorter};
    }
    if (!steps.box)
        return {width, height};
    if (steps.sizing == Sizing::Stretch)
        return {steps.box->width, steps.box->height};
    const double across = double(width) / steps.box->width;
    const double down = double(height) / steps.box->height;
    const double ratio =
        steps.sizing == Sizing::Cover ? std::min(across, down) : std::max(across, down);
    const auto scaled = [ratio](int64_t side) {
        return std::max<int64_t>(1, std::llrint(double(side) / ratio));
    };
    return {scaled(width), scaled(height)};
}

Image fitted(Image rgb, const Preprocessing& steps)
{
    Image image = steps.channels == 1 ? toGrey(rgb) : std::move(rgb);

    const auto [width, height] = resizedSize(image.width, image.height, steps);
    const auto& crop = steps.crop;
    if (width != image.width || height != image.height)
        image = resizedMiddle(image, width, height, steps.filter, crop ? crop->width : width,
                              crop ? crop->height : height, steps.cropStyle);
    if (crop && *crop != Preprocessing::Size{image.width, image.height})
        image = centreCropped(image, crop->width, crop->height, steps.cropStyle);
    for (size_t i = 0; steps.isBgr && image.channels == 3 && i < image.pixels.size(); i += 3)
        std::swap(image.pixels[i], image.pixels[i + 2]);
    return image;
}

Tensor levelsOf(const Preprocessing& steps)
{
    const at::Tensor levels = at::empty({steps.channels, 256}, at::kFloat);
    auto* level = levels.data_ptr<float>();
    for (int channel = 0; channel < steps.channels; ++channel) {
        const float offset = steps.mean.empty() ? 0 : float(steps.mean[channel]);
        const float spread = steps.deviation.empty() ? 1 : float(steps.deviation[channel]);
        for (int byte = 0; byte < 256; ++byte)
            *level++ = (float(byte) / 255 - offset) / spread;
    }
    return Tensor(levels);
}

Tensor normalised(std::span<const Image> images, const Preprocessing& steps)
{
    const Image& first = images.front();
    const at::Tensor batch =
        at::empty({std::ssize(images), first.channels, first.height, first.width}, at::kFloat);
    const Tensor table = levelsOf(steps);
    const auto* levels = table.torch().const_data_ptr<float>();
    const size_t area = size_t(first.width) * first.height;
    auto* target = batch.data_ptr<float>();
    for (const Image& image : images) {
        const uint8_t* bytes = image.pixels.data();
        if (image.channels == 1) {
            std::transform(bytes, bytes + area, target, [&](uint8_t byte) { return levels[byte]; });
        } else {
            for (size_t i = 0; i < area; ++i, bytes += 3) {
                target[i] = levels[bytes[0]];
                target[area + i] = levels[256 + bytes[1]];
                target[2 * area + i] = levels[512 + bytes[2]];
            }
        }
        target += image.pixels.size();
    }
    return Tensor(batch);
}

} // namespace moduscope
