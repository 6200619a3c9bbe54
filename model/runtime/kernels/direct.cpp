#include "model/runtime/kernels/direct.h"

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
    /// The input's lines under the kernel's rows. Only those from `firstRow` to before `endRow`
    /// exist.
    std::array<const float*, 7> inputs;
    int64_t firstRow;
    int64_t endRow;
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
    const int64_t firstRow = line.firstRow;
    const int64_t endRow = line.endRow;
    const Avx2Floats least = Avx2Floats{} + line.least;
    for (int64_t first = 0; first < line.outputWidth; first += outputs) {
        const float* pixels[Side][reach];
        for (int64_t row = firstRow; row < endRow; ++row) {
            for (int64_t i = 0; i < reach; ++i) {
                const int64_t x = first * Stride + i - line.padding;
                pixels[row][i] =
                    x < 0 || x >= line.width ? line.zeros : line.inputs[row] + x * channels;
            }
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

LineSource linesOf(const at::Tensor& images)
{
    return [values = images.const_data_ptr<float>(), height = images.size(2),
            length = images.size(3) * images.size(1)](int64_t image, int64_t y) {
        return values + (image * height + y) * length;
    };
}

bool DenseConvolution::suits(const at::Tensor& weight, const Geometry& geometry)
{
    return PackedWeights::suits(weight) && geometry.groups == 1 && isUndilated(geometry);
}

DenseConvolution::DenseConvolution(const at::Tensor& weight, const at::Tensor& bias,
                                   Geometry geometry)
    : m_weights(weight.permute({0, 2, 3, 1}).flatten(1), bias)
    , m_geometry(std::move(geometry))
    , m_height(weight.size(2))
    , m_width(weight.size(3))
{
}

Rows DenseConvolution::patchesIn(const at::Tensor& images, at::IntArrayRef outputShape) const
{
    const int64_t channels = images.size(1);
    const int64_t width = outputShape[3];
    const int64_t step = m_geometry.stride[1] * channels;
    const LineSource lines = linesOf(images);
    Rows patches(images.const_data_ptr<float>(), outputShape[0] * outputShape[2] * width,
                 m_width * channels);
    patches.runs = m_height;
    patches.runStride = images.size(3) * channels;
    auto start = patches.starts.begin();
    for (int64_t image = 0; image < outputShape[0]; ++image) {
        for (int64_t y = 0; y < outputShape[2]; ++y) {
            const float* line = lines(image, y * m_geometry.stride[0]);
            for (int64_t x = 0; x < width; ++x)
                *start++ = line + x * step;
        }
    }
    return patches;
}

at::Tensor DenseConvolution::run(const at::Tensor& input, at::Tensor output,
                                 const at::Tensor& addend, const Epilogue& epilogue) const
{
    const at::Tensor images = withBorder(input, m_geometry.padding[0], m_geometry.padding[1]);
    const Rows patches = patchesIn(images, output.sizes());
    const Activation activation(epilogue);
    m_weights.fill(patches, 0, patches.count, output.mutable_data_ptr<float>(),
                   addend.defined() ? addend.const_data_ptr<float>() : nullptr, activation);
    return activation.finish(std::move(output));
}

LineSource DenseConvolution::stream(const at::Tensor& input, at::IntArrayRef shape, int64_t kept,
                                    const Activation& activation) const
{
    // Three lines of an even width fill the product's tiles of six pixels.
    constexpr int64_t band = 3;
    const at::Tensor images = withBorder(input, m_geometry.padding[0], m_geometry.padding[1]);
    const int64_t height = shape[2];
    const int64_t width = shape[3];
    const at::Tensor ring =
        images.new_empty({(kept + 2 * band - 2) / band * band, width * shape[1]});
    // The next line to compute, counted through all images.
    int64_t next = 0;
    return [=, this, held = images, patches = patchesIn(images, shape)](int64_t image,
                                                                        int64_t y) mutable {
        const auto placeOf = [&](int64_t line) {
            return ring.mutable_data_ptr<float>() + line % ring.size(0) * ring.size(1);
        };
        if (image * height + y >= next) {
            const int64_t top = y / band * band;
            next = image * height + std::min(top + band, height);
            m_weights.fill(patches, (image * height + top) * width, next * width, placeOf(top),
                           nullptr, activation);
        }
        return placeOf(y);
    };
}

bool DepthwiseConvolution::suits(const at::Tensor& weight, const Geometry& geometry)
{
    return PackedWeights::suits(weight) && geometry.groups == weight.size(0) && weight.size(1) == 1
        && isUndilated(geometry) && weight.size(2) == weight.size(3)
        && filterFor(weight.size(3), geometry.stride[1]) != nullptr;
}

DepthwiseConvolution::DepthwiseConvolution(const at::Tensor& weight, const at::Tensor& bias,
                                           Geometry geometry)
    : m_weights(weight.squeeze(1).unflatten(0, {-1, avx2Length}).permute({0, 2, 3, 1}).contiguous())
    , m_bias(bias.contiguous())
    , m_geometry(std::move(geometry))
{
}

at::Tensor DepthwiseConvolution::run(const LineSource& input, at::IntArrayRef shape,
                                     at::Tensor output, const Epilogue& epilogue) const
{
    const Activation activation(epilogue);
    const std::vector<float> zeros(shape[1]);
    const int64_t side = m_weights.size(1);
    const LineFilter filter = filterFor(side, m_geometry.stride[1]);
    Line line{.width = shape[3],
              .channels = shape[1],
              .padding = m_geometry.padding[1],
              .zeros = zeros.data(),
              .weights = m_weights.const_data_ptr<float>(),
              .bias = m_bias.const_data_ptr<float>(),
              .least = activation.least(),
              .output = output.mutable_data_ptr<float>(),
              .outputWidth = output.size(3)};
    const int64_t length = line.outputWidth * line.channels;
    for (int64_t image = 0; image < output.size(0); ++image) {
        for (int64_t y = 0; y < output.size(2); ++y, line.output += length) {
            const int64_t top = y * m_geometry.stride[0] - m_geometry.padding[0];
            line.firstRow = std::max<int64_t>(0, -top);
            line.endRow = std::min(side, shape[2] - top);
            for (int64_t row = line.firstRow; row < line.endRow; ++row)
                line.inputs.at(row) = input(image, top + row);
            filter(line);
            activation.applyTo({line.output, size_t(length)});
        }
    }
    return activation.finish(std::move(output));
}

} // namespace moduscope::ir
