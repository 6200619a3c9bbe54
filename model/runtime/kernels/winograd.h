#pragma once

#include "model/runtime/kernels/geometry.h"
#include "model/runtime/kernels/product.h"

namespace moduscope::ir {

/// A 3 × 3 convolution of stride 1 and padding 1 by Winograd's F(4 × 4, 3 × 3), which needs 36
/// multiplications for a tile where the direct way needs 144 (Lavin and Gray, 2016). oneDNN has it
/// for GPUs only. Its rounding errors are about ten times the direct way's.
class Winograd {
public:
    /// Whether it is possible, and faster. It runs on one thread, so that is only in a lane.
    static bool suits(const at::Tensor& input, const at::Tensor& weight, const Geometry& geometry);

    explicit Winograd(const at::Tensor& weight);

    /// `input` and `addend`, which may be undefined, have their channels last.
    at::Tensor run(const at::Tensor& input, const at::Tensor& bias, const at::Tensor& addend,
                   bool rectifies) const;

private:
    /// Of one plane's `rows` of tiles with its weights.
    void multiplyPlane(int64_t plane, int64_t rows, Strided<const float> tiles,
                       Strided<float> products) const;

    /// By plane, for the AVX2 kernel.
    std::vector<PackedWeights> m_packed;
    /// Otherwise [36, panels of output channels, input channels, the panel's channels].
    at::Tensor m_weights;
};

} // namespace moduscope::ir
