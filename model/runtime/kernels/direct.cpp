#include "model/runtime/kernels/direct.h"

#include "model/runtime/kernels/activation.h"
#include "model/runtime/kernels/vectors.h"

#include <ATen/ops/empty.h>

#include <map>

namespace moduscope::ir {
namespace {

/// With the channels last, and zeros around each image.
at::Tensor withBorder(const at::Tensor& input, int64_t rows, int64_t columns)
{
    if (rows == 0 && columns == 0)
        return input.contiguous(at::MemoryFormat::ChannelsLast);
    const int64_t height = input.size(2);
    const int64_t width = input.size(3);
    const at::Tensor whole =
        at::empty({input.size(0), input.size(1), height + 2 * rows, width + 2 * columns},
                  input.options(), at::MemoryFormat::ChannelsLast);
    whole.narrow(2, 0, rows).zero_();
    whole.narrow(2, rows + height, rows).zero_();
    whole.narrow(3, 0, columns).zero_();
    whole.narrow(3, columns + width, columns).zero_();
    whole.narrow(2, rows, height).narrow(3, columns, width).copy_(input);
    return whole;
}

/// One row of a depthwise convolution's result.
struct Line {
    /// The input's image, and the row of it under the top of the kernel.
    const float* image;
    int64_t top;
    int64_t height;
    int64_t width;
    int64_t channels;
    int64_t padding;
    /// A pixel that stands for those beyond the edge.
    const float* zeros;
    const float* weights;
    const float* bias;
    float least;
    float* output;
    int64_t outputWidth;
};

template <int64_t Side, int64_t Stride> FOR_AVX2 void filterLine(const Line& line)
{
    // Neighbouring outputs share their inputs. Seven divide the sizes that come from 224.
    constexpr int64_t outputs = 7;
    constexpr int64_t reach = (outputs - 1) * Stride + Side;
    const int64_t channels = line.channels;
    const int64_t firstRow = std::max<int64_t>(0, -line.top);
    const int64_t endRow = std::min(Side, line.height - line.top);
    const Avx2Floats least = Avx2Floats{} + line.least;
    for (int64_t first = 0; first < line.outputWidth; first += outputs) {
        const float* pixels[Side][reach];
        for (int64_t row = firstRow; row < endRow; ++row) {
            for (int64_t i = 0; i < reach; ++i) {
                const int64_t x = first * Stride + i - line.padding;
                pixels[row][i] = x < 0 || x >= line.width
                    ? line.zeros
                    : line.image + ((line.top + row) * line.width + x) * channels;
            }
        }
        // The processor does not foresee that the next line needs these.
        for (int64_t row = Side; row < std::min(Side + Stride, line.height - line.top); ++row) {
            const float* below =
                line.image + ((line.top + row) * line.width + first * Stride) * channels;
            for (int64_t i = 0; i < outputs * Stride * channels; i += vectorLength)
                __builtin_prefetch(below + i, 0, 2);
        }
        const int64_t count = std::min(outputs, line.outputWidth - first);
        float* output = line.output + first * channels;
        for (int64_t channel = 0; channel < channels; channel += avx2Length) {
            Avx2Floats sums[outputs];
#pragma GCC unroll 7
            for (Avx2Floats& sum : sums)
                sum = *reinterpret_cast<const Avx2Floats*>(line.bias + channel);
            const auto* weights =
                reinterpret_cast<const Avx2Floats*>(line.weights + channel * Side * Side);
            for (int64_t row = firstRow; row < endRow; ++row) {
#pragma GCC unroll 19
                for (int64_t i = 0; i < reach; ++i) {
                    const Avx2Floats value =
                        *reinterpret_cast<const Avx2Floats*>(pixels[row][i] + channel);
#pragma GCC unroll 7
                    for (int64_t j = 0; j < outputs; ++j) {
                        if (const int64_t tap = i - j * Stride; tap >= 0 && tap < Side)
                            sums[j] += value * weights[row * Side + tap];
                    }
                }
            }
#pragma GCC unroll 7
            for (int64_t j = 0; j < outputs; ++j) {
                if (j < count)
                    *reinterpret_cast<Avx2Floats*>(output + j * channels + channel) =
                        sums[j] < least ? least : sums[j];
            }
        }
    }
}

using LineFilter = void (*)(const Line&);

/// Null for a rare size.
LineFilter filterFor(int64_t side, int64_t stride)
{
    static const std::map<std::pair<int64_t, int64_t>, LineFilter> filters = {
        {{3, 1}, filterLine<3, 1>}, {{3, 2}, filterLine<3, 2>}, {{5, 1}, filterLine<5, 1>},
        {{5, 2}, filterLine<5, 2>}, {{7, 1}, filterLine<7, 1>},
    };
    const auto found = filters.find({side, stride});
    return found != filters.end() ? found->second : nullptr;
}

bool isUndilated(const Geometry& geometry)
{
    return geometry.dilation[0] == 1 && geometry.dilation[1] == 1;
}

} // namespace

bool DenseConvolution::suits(const at::Tensor& weight, const Geometry& geometry)
{
    return PackedWeights::suits(weight) && geometry.groups == 1 && isUndilated(geometry);
}

DenseConvolution::DenseConvolution(const at::Tensor& weight, const at::Tensor& bias)
    : m_weights(weight.permute({0, 2, 3, 1}).flatten(1), bias)
    , m_height(weight.size(2))
    , m_width(weight.size(3))
{
}

at::Tensor DenseConvolution::run(const at::Tensor& input, const Geometry& geometry,
                                 at::Tensor output, const at::Tensor& addend,
                                 const Epilogue& epilogue) const
{
    const at::Tensor images = withBorder(input, geometry.padding[0], geometry.padding[1]);
    const int64_t channels = images.size(1);
    const int64_t rowStride = images.size(3) * channels;
    const int64_t width = output.size(3);
    Rows patches(images.const_data_ptr<float>(), output.numel() / output.size(1),
                 m_width * channels);
    patches.runs = m_height;
    patches.runStride = rowStride;
    auto start = patches.starts.begin();
    for (int64_t image = 0; image < output.size(0); ++image) {
        for (int64_t y = 0; y < output.size(2); ++y) {
            const float* row = images.const_data_ptr<float>()
                + (image * images.size(2) + y * geometry.stride[0]) * rowStride;
            for (int64_t x = 0; x < width; ++x)
                *start++ = row + x * geometry.stride[1] * channels;
        }
    }
    return m_weights.run(patches, std::move(output), addend, epilogue);
}

bool DepthwiseConvolution::suits(const at::Tensor& weight, const Geometry& geometry)
{
    return PackedWeights::suits(weight) && geometry.groups == weight.size(0) && weight.size(1) == 1
        && isUndilated(geometry) && weight.size(2) == weight.size(3)
        && filterFor(weight.size(3), geometry.stride[1]) != nullptr;
}

DepthwiseConvolution::DepthwiseConvolution(const at::Tensor& weight, const at::Tensor& bias)
    : m_weights(weight.squeeze(1).unflatten(0, {-1, avx2Length}).permute({0, 2, 3, 1}).contiguous())
    , m_bias(bias.contiguous())
{
}

at::Tensor DepthwiseConvolution::run(const at::Tensor& input, const Geometry& geometry,
                                     at::Tensor output, const Epilogue& epilogue) const
{
    const at::Tensor images = input.contiguous(at::MemoryFormat::ChannelsLast);
    const Activation activation(epilogue);
    const std::vector<float> zeros(images.size(1));
    const LineFilter filter = filterFor(m_weights.size(1), geometry.stride[1]);
    Line line{.image = images.const_data_ptr<float>(),
              .height = images.size(2),
              .width = images.size(3),
              .channels = images.size(1),
              .padding = geometry.padding[1],
              .zeros = zeros.data(),
              .weights = m_weights.const_data_ptr<float>(),
              .bias = m_bias.const_data_ptr<float>(),
              .least = activation.least(),
              .output = output.mutable_data_ptr<float>(),
              .outputWidth = output.size(3)};
    const int64_t length = line.outputWidth * line.channels;
    for (int64_t image = 0; image < output.size(0); ++image) {
        for (int64_t y = 0; y < output.size(2); ++y, line.output += length) {
            line.top = y * geometry.stride[0] - geometry.padding[0];
            filter(line);
            activation.applyTo({line.output, size_t(length)});
        }
        line.image += line.height * line.width * line.channels;
    }
    return activation.finish(std::move(output));
}

} // namespace moduscope::ir
