#pragma once

#include "model/runtime/kernels/geometry.h"
#include "model/runtime/kernels/product.h"

/// Convolutions of float32 by Moduscope's AVX2 kernels. Results have their channels last.
namespace moduscope::ir {

/// Gives a row of pixels, by the image and the row's number. Requests go down each image in turn,
/// and a row must stay valid until one that is a kernel's height below it has been asked for.
using LineSource = std::function<const float*(int64_t image, int64_t y)>;

/// Of a tensor whose channels are last, and which must outlive it.
LineSource linesOf(const at::Tensor& images);

/// One without groups, as a product of its weights with the patches where they lie.
class DenseConvolution {
public:
    static bool suits(const at::Tensor& weight, const Geometry& geometry);

    DenseConvolution(const at::Tensor& weight, const at::Tensor& bias, Geometry geometry);

    /// `addend` is undefined, or lies as `output` does, and may be `output`.
    at::Tensor run(const at::Tensor& input, at::Tensor output, const at::Tensor& addend,
                   const Epilogue& epilogue) const;

    /// Computes the result, which has `shape`, a few lines at a time, and keeps at least `kept` of
    /// them. `activation` must need no finish.
    LineSource stream(const at::Tensor& input, at::IntArrayRef shape, int64_t kept,
                      const Activation& activation) const;

private:
    /// `images` have their border.
    Rows patchesIn(const at::Tensor& images, at::IntArrayRef outputShape) const;

    PackedWeights m_weights;
    Geometry m_geometry;
    int64_t m_height;
    int64_t m_width;
};

/// One that filters each channel by itself.
class DepthwiseConvolution {
public:
    static bool suits(const at::Tensor& weight, const Geometry& geometry);

    DepthwiseConvolution(const at::Tensor& weight, const at::Tensor& bias, Geometry geometry);

    /// `shape` is that of the input.
    at::Tensor run(const LineSource& input, at::IntArrayRef shape, at::Tensor output,
                   const Epilogue& epilogue) const;

private:
    /// [vectors of channels, height, width, the vector's channels].
    at::Tensor m_weights;
    at::Tensor m_bias;
    Geometry m_geometry;
};

} // namespace moduscope::ir
