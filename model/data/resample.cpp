#include "model/data/resample.h"

#include <algorithm>
#include <cmath>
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

/// A triangle filter, widened by the ratio when shrinking.
std::vector<Footprint> footprints(int from, int to)
{
    const double ratio = double(from) / to;
    const double radius = std::max(ratio, 1.0);
    std::vector<Footprint> result(to);
    std::vector<double> heights;
    for (int target = 0; target < to; ++target) {
        const double centre = (target + 0.5) * ratio;
        const int first = std::max(0, int(std::floor(centre - radius + 0.5)));
        const int end = std::min(from, int(std::floor(centre + radius + 0.5)));
        heights.clear();
        for (int source = first; source < end; ++source)
            heights.push_back(std::max(0.0, 1 - std::abs((source - centre + 0.5) * (1 / radius))));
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
    return uint8_t(std::min(sum >> fractionBits, 255));
}

Image withWidth(const Image& image, int64_t width)
{
    Image result(width, image.height, image.channels);
    const std::vector<Footprint> columns = footprints(image.width, result.width);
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

Image withHeight(const Image& image, int64_t height)
{
    Image result(image.width, height, image.channels);
    std::vector<int32_t> sums(size_t(image.width) * image.channels);
    int y = 0;
    for (const Footprint& row : footprints(image.height, result.height)) {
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

Image resized(const Image& image, int64_t width, int64_t height)
{
    // Each pass rounds, so their order shows. Pillow 13 starts with the rows when that saves
    // much work; older versions never do, and differ by at most a grey level on such images.
    if (height < image.height && image.height - height > 2 * (image.width - width))
        return resized(withHeight(image, height), width, height);
    const Image wide = width == image.width ? image : withWidth(image, width);
    return height == image.height ? wide : withHeight(wide, height);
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
