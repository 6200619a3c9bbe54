#pragma once

#include "model/runtime/kernels/geometry.h"
#include "model/runtime/kernels/product.h"

/// Convolutions of float32 by Moduscope's AVX2 kernels. Results have their channels last.
namespace moduscope::ir {

/// One without groups, as a product of its weights with the patches where they lie.
class DenseConvolution {
public:
    static bool suits(const at::Tensor& weight, const Geometry& geometry);

    DenseConvolution(const at::Tensor& weight, const at::Tensor& bias);

    /// `addend` is undefined, or as PackedWeights takes it.
    at::Tensor run(const at::Tensor& input, const Geometry& geometry, at::Tensor output,
                   const at::Tensor& addend, const Epilogue& epilogue) const;

private:
    PackedWeights m_weights;
    int64_t m_height;
    int64_t m_width;
};

/// One that filters each channel by itself.
class DepthwiseConvolution {
public:
    static bool suits(const at::Tensor& weight, const Geometry& geometry);

    DepthwiseConvolution(const at::Tensor& weight, const at::Tensor& bias);

    at::Tensor run(const at::Tensor& input, const Geometry& geometry, at::Tensor output,
                   const Epilogue& epilogue) const;

private:
    /// [vectors of channels, height, width, the vector's channels].
    at::Tensor m_weights;
    at::Tensor m_bias;
};

} // namespace moduscope::ir
