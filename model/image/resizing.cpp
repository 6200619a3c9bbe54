#include "model/image/resizing.h"

#include "model/image/footprints.h"

#include <algorithm>
#include <cmath>
#include <cstring>

// Baseline x86-64 cannot multiply vectors of 32-bit integers.
#if defined(__x86_64__) && defined(__GLIBC__)
#define FOR_EACH_PROCESSOR __attribute__((target_clones("avx2", "default")))
#else
#define FOR_EACH_PROCESSOR
#endif

#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed" // loops with sanitizers' checks stay scalar
#endif

namespace moduscope {
// With a name, because clang leaves out the templates that clones with internal linkage call.
namespace passes {

constexpr int32_t oneHalf = 1 << (fractionBits - 1);

/// The channels of one pixel, and whatever follows them.
using Pixel = int32_t __attribute__((vector_size(4 * sizeof(int32_t))));

FOR_EACH_PROCESSOR void toBytes(const int32_t* sums, size_t count, uint8_t* target)
{
#pragma omp simd
    for (size_t i = 0; i < count; ++i)
        target[i] = uint8_t(std::min(std::max(sums[i] >> fractionBits, 0), 255));
}

/// Changes the width, from row `top` on. The image starts at column `left` of the original.
FOR_EACH_PROCESSOR void filterRows(const Image& image, int left, int top, const Footprints& columns,
                                   Image& result)
{
    const size_t channels = image.channels;
    const size_t needed = (columns.end() - columns.begin()) * channels;
    const size_t taps = columns.widest;
    // Both have room for the lanes and the zero weights that reach past the end.
    std::vector<int32_t> wide(needed + taps * channels + 4);
    std::vector<int32_t> sums(result.width * channels + 4);
    int32_t* const widened = wide.data();
    const int begin = columns.begin();
    for (int y = 0; y < result.height; ++y) {
        const uint8_t* bytes = image.row(top + y) + (begin - left) * channels;
#pragma omp simd
        for (size_t i = 0; i < needed; ++i)
            widened[i] = bytes[i];

        const int32_t* weights = columns.weights.data();
        int32_t* target = sums.data();
        for (const int first : columns.firsts) {
            const int32_t* source = widened + (first - begin) * channels;
            Pixel sum = Pixel{} + oneHalf;
            for (size_t tap = 0; tap < taps; ++tap, source += channels) {
                Pixel pixel;
                std::memcpy(&pixel, source, sizeof pixel);
                sum += pixel * weights[tap];
            }
            std::memcpy(target, &sum, sizeof sum); // the next pixel overwrites the spare lanes
            target += channels;
            weights += taps;
        }
        toBytes(sums.data(), result.width * channels, result.row(y));
    }
}

/// Changes the height, from column `left` on. The image starts at row `top` of the original.
FOR_EACH_PROCESSOR void filterColumns(const Image& image, int left, int top, const Footprints& rows,
                                      Image& result)
{
    const size_t count = size_t(result.width) * image.channels;
    std::vector<int32_t> buffer(count);
    int32_t* const sums = buffer.data();
    for (int y = 0; y < result.height; ++y) {
#pragma omp simd
        for (size_t i = 0; i < count; ++i)
            sums[i] = oneHalf;
        for (int tap = 0; tap < rows.counts[y]; ++tap) {
            const int32_t weight = rows.weights[size_t(y) * rows.widest + tap];
            const uint8_t* source =
                image.row(rows.firsts[y] - top + tap) + size_t(left) * image.channels;
#pragma omp simd
            for (size_t i = 0; i < count; ++i)
                sums[i] += weight * source[i];
        }
        toBytes(sums, count, result.row(y));
    }
}

} // namespace passes

Image resizedMiddle(const Image& image, int64_t width, int64_t height, Filter filter,
                    int64_t keptWidth, int64_t keptHeight, const CropStyle& style)
{
    // The limit of an Image holds for the whole too, though it is never made.
    Image::checkSize(width, height);
    Image result(std::min(width, keptWidth), std::min(height, keptHeight), image.channels);
    const Footprints columns(image.width, int(width), filter,
                             style.offset(int(width), result.width), result.width);
    const Footprints rows(image.height, int(height), filter,
                          style.offset(int(height), result.height), result.height);

    // Each pass rounds, so their order shows. Pillow 13 starts with the height when that saves
    // much work; older versions never do, and differ by at most a grey level on such images.
    if (height < image.height && image.height - height > 2 * (image.width - width)) {
        Image low(columns.end() - columns.begin(), result.height, image.channels);
        passes::filterColumns(image, columns.begin(), 0, rows, low);
        passes::filterRows(low, columns.begin(), 0, columns, result);
    } else {
        Image narrow(result.width, rows.end() - rows.begin(), image.channels);
        passes::filterRows(image, 0, rows.begin(), columns, narrow);
        passes::filterColumns(narrow, 0, rows.begin(), rows, result);
    }
    return result;
}

} // namespace moduscope
