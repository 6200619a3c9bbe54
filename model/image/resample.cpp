#include "model/image/resample.h"

#include "model/base/error.h"
#include "model/image/resizing.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace moduscope {
namespace {

constexpr std::array<std::string_view, 4> filterNames = {"bilinear", "bicubic", "lanczos",
                                                         "nearest"};

} // namespace

std::string_view filterName(Filter filter)
{
    return filterNames.at(size_t(filter));
}

Filter filterNamed(std::string_view name)
{
    const auto* found = std::ranges::find(filterNames, name);
    if (found == filterNames.end())
        fail("unknown interpolation ", inQuotes(name), "; use one of ",
             join({filterNames.begin(), filterNames.end()}));
    return Filter(found - filterNames.begin());
}

Image resized(const Image& image, int64_t width, int64_t height, Filter filter)
{
    return resizedMiddle(image, width, height, filter, width, height);
}

int CropStyle::offset(int size, int wanted) const
{
    const double margin = (size - wanted) / 2.0;
    return int(roundsDown       ? std::floor(margin)
                   : margin < 0 ? std::trunc(margin)
                                : std::nearbyint(margin));
}

Image centreCropped(const Image& image, int width, int height, const CropStyle& style)
{
    Image result(width, height, image.channels);
    for (size_t i = 0; style.fill != CropStyle().fill && i < result.pixels.size(); ++i)
        result.pixels[i] = style.fill.at(i % image.channels);
    const int left = style.offset(image.width, width);
    const int top = style.offset(image.height, height);
    const size_t channels = image.channels;
    for (int y = std::max(0, -top); y < std::min(height, image.height - top); ++y) {
        std::copy_n(image.row(y + top) + std::max(0, left) * channels,
                    std::min(width, image.width) * channels,
                    result.row(y) + std::max(0, -left) * channels);
    }
    return result;
}

} // namespace moduscope
