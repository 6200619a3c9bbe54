#include "model/data/resample.h"

#include "model/core/error.h"
#include "model/data/resizing.h"

#include <algorithm>
#include <array>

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

Image centreCropped(const Image& image, int width, int height)
{
    Image result(width, height, image.channels);
    const int left = cropOffset(image.width, width);
    const int top = cropOffset(image.height, height);
    const size_t channels = image.channels;
    for (int y = std::max(0, -top); y < std::min(height, image.height - top); ++y) {
        std::copy_n(image.row(y + top) + std::max(0, left) * channels,
                    std::min(width, image.width) * channels,
                    result.row(y) + std::max(0, -left) * channels);
    }
    return result;
}

} // namespace moduscope
