#include "model/data/resample.h"

#include "model/core/error.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

namespace moduscope {
namespace {

constexpr int fractionBits = 22;
constexpr int32_t oneHalf = 1 << (fractionBits - 1);

/// The source pixels that make up one target pixel, with weights in fixed point.
struct Footprint {
    int first = 0;
    std::vector<int32_t> weights;
};

constexpr std::array<std::string_view, 4> filterNames = {"bilinear", "bicubic", "lanczos",
                                                         "nearest"};

/// How far from its centre a filter is not 0.
int reachOf(Filter filter)
{
    return filter == Filter::Bilinear ? 1 : filter == Filter::Bicubic ? 2 : 3;
}

double heightOf(Filter filter, double distance)
{
    const auto sinc = [](double x) {
        return x == 0 ? 1 : std::sin(x * std::numbers::pi) / (x * std::numbers::pi);
    };
    if (distance >= reachOf(filter))
        return 0;
    if (filter == Filter::Bilinear)
        return 1 - distance;
    if (filter == Filter::Lanczos)
        return sinc(distance) * sinc(distance / 3);
    // Keys' cubic with a = -0.5.
    return distance < 1 ? (1.5 * distance - 2.5) * distance * distance + 1
                        : -0.5 * (((distance - 5) * distance + 8) * distance - 4);
}

std::vector<Footprint> nearestPixels(int from, int to)
{
    // Adding up the steps, as Pillow does, decides the cases that fall on an edge.
    const double ratio = double(from) / to;
    std::vector<Footprint> result;
    for (double centre = ratio / 2; std::ssize(result) < to; centre += ratio)
        result.push_back({std::min(from - 1, int(centre)), {1 << fractionBits}});
    return result;
}

/// The filter is widened by the ratio when shrinking.
std::vector<Footprint> footprints(int from, int to, Filter filter)
{
    if (filter == Filter::Nearest)
        return nearestPixels(from, to);
    const double ratio = double(from) / to;
    const double widening = std::max(ratio, 1.0);
    const double radius = widening * reachOf(filter);
    std::vector<Footprint> result(to);
    std::vector<double> heights;
    for (int target = 0; target < to; ++target) {
        const double centre = (target + 0.5) * ratio;
        const int first = std::max(0, int(std::floor(centre - radius + 0.5)));
        const int end = std::min(from, int(std::floor(centre + radius + 0.5)));
        heights.clear();
        for (int source = first; source < end; ++source)
            heights.push_back(heightOf(filter, std::abs((source - centre + 0.5) * (1 / widening))));
        const double sum = std::accumulate(heights.begin(), heights.end(), 0.0);
        result[target].first = first;
        for (const double height : heights)
            result[target].weights.push_back(
                int32_t(std::lround(height / sum * (1 << fractionBits))));
    }
    return result;
}

uint8_t toByte(int32_t sum)
{
    return uint8_t(std::clamp(sum >> fractionBits, 0, 255));
}

Image withWidth(const Image& image, int64_t width, Filter filter)
{
    Image result(width, image.height, image.channels);
    const std::vector<Footprint> columns = footprints(image.width, result.width, filter);
    const size_t channels = image.channels;
    for (int y = 0; y < image.height; ++y) {
        uint8_t* target = result.row(y);
        for (const Footprint& column : columns) {
            const uint8_t* source = image.row(y) + column.first * channels;
            for (size_t channel = 0; channel < channels; ++channel) {
                int32_t sum = oneHalf;
                for (size_t i = 0; i < column.weights.size(); ++i)
                    sum += column.weights[i] * source[i * channels + channel];
                *target++ = toByte(sum);
            }
        }
    }
    return result;
}

Image withHeight(const Image& image, int64_t height, Filter filter)
{
    Image result(image.width, height, image.channels);
    std::vector<int32_t> sums(size_t(image.width) * image.channels);
    int y = 0;
    for (const Footprint& row : footprints(image.height, result.height, filter)) {
        std::ranges::fill(sums, oneHalf);
        int sourceY = row.first;
        for (const int32_t weight : row.weights) {
            const uint8_t* source = image.row(sourceY++);
            for (size_t i = 0; i < sums.size(); ++i)
                sums[i] += weight * source[i];
        }
        std::ranges::transform(sums, result.row(y++), toByte);
    }
    return result;
}

/// Where the crop starts in the image; negative where it pads. Halves round to even, as in Python.
int cropOffset(int size, int wanted)
{
    return size >= wanted ? int(std::nearbyint((size - wanted) / 2.0)) : -((wanted - size) / 2);
}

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
    // Each pass rounds, so their order shows. Pillow 13 starts with the rows when that saves
    // much work; older versions never do, and differ by at most a grey level on such images.
    if (height < image.height && image.height - height > 2 * (image.width - width))
        return resized(withHeight(image, height, filter), width, height, filter);
    const Image wide = width == image.width ? image : withWidth(image, width, filter);
    return height == image.height ? wide : withHeight(wide, height, filter);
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
