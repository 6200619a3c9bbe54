#include "model/runtime/kernels/winograd.h"

#include "model/runtime/kernels/product.h"
#include "model/runtime/kernels/vectors.h"

#include <ATen/Parallel.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/kron.h>
#include <ATen/ops/mm.h>
#include <ATen/ops/tensor.h>

#include <algorithm>
#include <cstring>

namespace moduscope::ir {
namespace {

constexpr int64_t tileSide = 4;
constexpr int64_t patchSide = 6;
constexpr int64_t planes = patchSide * patchSide;
/// The weights of so many output channels lie together, which is what one kernel call reads.
constexpr int64_t panel = 64;

int64_t tilesAlong(int64_t pixels)
{
    return (pixels + tileSide - 1) / tileSide;
}

/// Where a tile lies in images whose channels are last.
struct Tile {
    int64_t height;
    int64_t width;
    int64_t image;
    int64_t top;
    int64_t left;

    static Tile at(int64_t index, int64_t height, int64_t width)
    {
        const int64_t across = tilesAlong(width);
        const int64_t down = tilesAlong(height);
        return {height, width, index / across / down, index / across % down * tileSide,
                index % across * tileSide};
    }

    /// The pixel's number in the batch, or -1 beyond the edge.
    int64_t pixel(int64_t row, int64_t column) const
    {
        const int64_t y = top + row;
        const int64_t x = left + column;
        return y < 0 || y >= height || x < 0 || x >= width ? -1 : (image * height + y) * width + x;
    }
};

/// Multiplies six values, `step` apart, by the paper's matrix Bᵀ.
template <typename Vector> [[gnu::always_inline]] inline void spread(Vector* x, int64_t step)
{
    const Vector even = x[4 * step] - 4 * x[2 * step];
    const Vector odd = x[3 * step] - 4 * x[step];
    const Vector nearEven = x[4 * step] - x[2 * step];
    const Vector nearOdd = 2 * (x[3 * step] - x[step]);
    x[0] = 4 * x[0] - 5 * x[2 * step] + x[4 * step];
    x[5 * step] = 4 * x[step] - 5 * x[3 * step] + x[5 * step];
    x[step] = even + odd;
    x[2 * step] = even - odd;
    x[3 * step] = nearEven + nearOdd;
    x[4 * step] = nearEven - nearOdd;
}

/// Likewise by Aᵀ, which leaves four.
template <typename Vector> [[gnu::always_inline]] inline void gather(Vector* x, int64_t step)
{
    const Vector sum = x[step] + x[2 * step];
    const Vector difference = x[step] - x[2 * step];
    const Vector farSum = x[3 * step] + x[4 * step];
    const Vector farDifference = x[3 * step] - x[4 * step];
    x[0] += sum + farSum;
    x[step] = difference + 2 * farDifference;
    x[2 * step] = sum + 4 * farSum;
    x[3 * step] = difference + 8 * farDifference + x[5 * step];
}

template <typename Vector>
[[gnu::always_inline]] inline void transformInputBy(const float* input, const Tile& tile,
                                                    int64_t channels, float* target,
                                                    int64_t planeSize)
{
    int64_t pixels[planes];
    for (int64_t i = 0; i < planes; ++i)
        pixels[i] = tile.pixel(i / patchSide - 1, i % patchSide - 1);
    for (int64_t channel = 0; channel < channels; channel += floatsIn<Vector>) {
        Vector patch[planes];
        for (int64_t i = 0; i < planes; ++i) {
            Vector value{};
            if (pixels[i] >= 0)
                std::memcpy(&value, input + pixels[i] * channels + channel, sizeof value);
            patch[i] = value;
        }
        for (int64_t i = 0; i < patchSide; ++i)
            spread(patch + i, patchSide);
        for (int64_t i = 0; i < patchSide; ++i)
            spread(patch + i * patchSide, 1);
        for (int64_t i = 0; i < planes; ++i) {
            const Vector value = patch[i];
            std::memcpy(target + i * planeSize + channel, &value, sizeof value);
        }
    }
}

struct Destination {
    float* output;
    const float* bias;
    /// May be null.
    const float* addend;
    int64_t channels;
    bool rectifies;
};

template <typename Vector>
[[gnu::always_inline]] inline void transformOutputBy(const float* products, int64_t planeSize,
                                                     const Tile& tile, const Destination& to)
{
    for (int64_t channel = 0; channel < to.channels; channel += floatsIn<Vector>) {
        Vector patch[planes];
        Vector value;
        for (int64_t i = 0; i < planes; ++i) {
            std::memcpy(&value, products + i * planeSize + channel, sizeof value);
            patch[i] = value;
        }
        Vector bias;
        std::memcpy(&bias, to.bias + channel, sizeof bias);
        for (int64_t i = 0; i < patchSide; ++i)
            gather(patch + i, patchSide);
        for (int64_t row = 0; row < tileSide; ++row) {
            gather(patch + row * patchSide, 1);
            for (int64_t column = 0; column < tileSide && tile.pixel(row, column) >= 0; ++column) {
                const int64_t at = tile.pixel(row, column) * to.channels + channel;
                value = Vector{};
                if (to.addend != nullptr)
                    std::memcpy(&value, to.addend + at, sizeof value);
                value += patch[row * patchSide + column] + bias;
                if (to.rectifies)
                    value = value < 0 ? Vector{} : value;
                std::memcpy(to.output + at, &value, sizeof value);
            }
        }
    }
}

FOR_EACH_PROCESSOR void transformInput(const float* input, const Tile& tile, int64_t channels,
                                       float* target, int64_t planeSize)
{
    if (hasWideVectors())
        transformInputBy<WideVector>(input, tile, channels, target, planeSize);
    else
        transformInputBy<NarrowVector>(input, tile, channels, target, planeSize);
}

FOR_EACH_PROCESSOR void transformOutput(const float* products, int64_t planeSize, const Tile& tile,
                                        const Destination& to)
{
    if (hasWideVectors())
        transformOutputBy<WideVector>(products, planeSize, tile, to);
    else
        transformOutputBy<NarrowVector>(products, planeSize, tile, to);
}

} // namespace

bool Winograd::suits(const at::Tensor& input, const at::Tensor& weight, const Geometry& geometry)
{
    // With fewer tiles the time goes into reading weights that are four times as large.
    constexpr int64_t fewestTiles = 32;
    constexpr int64_t fewestChannels = 64;
    const auto isWide = [](int64_t channels) {
        return channels >= fewestChannels && channels % vectorLength == 0;
    };
    const std::vector<int64_t> ones = {1, 1};
    return at::get_num_threads() == 1 && geometry.groups == 1 && geometry.stride == ones
        && geometry.padding == ones && geometry.dilation == ones && weight.size(2) == 3
        && weight.size(3) == 3 && isWide(weight.size(0)) && isWide(weight.size(1))
        && std::min(input.size(2), input.size(3)) >= 7
        && input.size(0) * tilesAlong(input.size(2)) * tilesAlong(input.size(3)) >= fewestTiles;
}

Winograd::Winograd(const at::Tensor& weight)
{
    const at::Tensor g = at::tensor({6.0, 0.0, 0.0, -4.0, -4.0, -4.0, -4.0, 4.0, -4.0, 1.0, 2.0,
                                     4.0, 1.0, -2.0, 4.0, 0.0, 0.0, 24.0})
                             .view({patchSide, 3})
                             .div(24);
    const at::Tensor spreading = at::kron(g, g).to(at::kFloat);
    if (usesAvx2Kernels()) {
        const at::Tensor taps = weight.flatten(0, 1).flatten(1).t();
        for (const at::Tensor& plane : at::mm(spreading, taps).unbind())
            m_packed.emplace_back(plane.view({-1, weight.size(1)}), at::Tensor());
        return;
    }
    const at::Tensor padded =
        at::constant_pad_nd(weight.flatten(1), {0, 0, 0, (panel - weight.size(0) % panel) % panel});
    const at::Tensor taps =
        padded.view({-1, panel, weight.size(1), 9}).permute({3, 0, 2, 1}).reshape({9, -1});
    m_weights = at::mm(spreading, taps).view({planes, -1, weight.size(1), panel});
}

void Winograd::multiplyPlane(int64_t plane, int64_t rows, Strided<const float> tiles,
                             Strided<float> products) const
{
    const int64_t from = tiles.stride;
    const int64_t to = products.stride;
    if (!m_packed.empty()) {
        m_packed[plane].fill(Rows(tiles, rows, from), 0, rows, products.values, nullptr,
                             Activation(Epilogue()));
        return;
    }
    const float* weights = m_weights.const_data_ptr<float>() + plane * m_weights.stride(0);
    for (int64_t column = 0; column < to; column += panel, weights += from * panel)
        multiply(rows, std::min(panel, to - column), from, tiles, {weights, panel},
                 {products.values + column, to});
}

at::Tensor Winograd::run(const at::Tensor& input, const at::Tensor& bias, const at::Tensor& addend,
                         bool rectifies) const
{
    const int64_t height = input.size(2);
    const int64_t width = input.size(3);
    const int64_t from = input.size(1);
    const int64_t to = bias.numel();
    const at::Tensor output = at::empty({input.size(0), to, height, width}, input.options(),
                                        at::MemoryFormat::ChannelsLast);
    const at::Tensor offsets = bias.contiguous();
    const Destination destination{output.mutable_data_ptr<float>(), offsets.const_data_ptr<float>(),
                                  addend.defined() ? addend.const_data_ptr<float>() : nullptr, to,
                                  rectifies};

    // Tiles go through all three stages in groups that stay near the core.
    constexpr int64_t largestGroup = 128;
    const int64_t tiles = input.size(0) * tilesAlong(height) * tilesAlong(width);
    const int64_t groups = (tiles + largestGroup - 1) / largestGroup;
    const int64_t group = (tiles + groups - 1) / groups;
    // The gap keeps the planes from falling into the same sets of the cache.
    const int64_t planeSize = group * std::max(from, to) + vectorLength;
    // Each product overwrites the plane before its factor, which is done with by then.
    const at::Tensor scratch = at::empty({planes + 1, planeSize}, input.options());
    auto* memory = scratch.mutable_data_ptr<float>();
    for (int64_t first = 0; first < tiles; first += group) {
        const int64_t count = std::min(group, tiles - first);
        for (int64_t i = 0; i < count; ++i)
            transformInput(input.const_data_ptr<float>(), Tile::at(first + i, height, width), from,
                           memory + planeSize + i * from, planeSize);
        for (int64_t plane = 0; plane < planes; ++plane)
            multiplyPlane(plane, count, {memory + (plane + 1) * planeSize, from},
                          {memory + plane * planeSize, to});
        for (int64_t i = 0; i < count; ++i)
            transformOutput(memory + i * to, planeSize, Tile::at(first + i, height, width),
                            destination);
    }
    return output;
}

} // namespace moduscope::ir
