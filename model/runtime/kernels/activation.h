#pragma once

#include "model/runtime/kernels/epilogue.h"

#include <span>

namespace moduscope::ir {

/// An epilogue as the AVX2 kernels apply it, in three stages of which it needs one or two.
class Activation {
public:
    explicit Activation(const Epilogue& epilogue);

    /// The kernel raises each value to this before it stores it.
    float least() const { return m_least; }
    /// For each part of the result, of whole vectors, while it is in the cache.
    void applyTo(std::span<float> values) const;
    /// Whether the first two stages do all of it.
    bool needsNoFinish() const { return m_curve != Curve::Other; }
    /// For the whole result.
    at::Tensor finish(at::Tensor values) const;

private:
    enum class Curve { Line, Ceiling, HardSwish, Swish, Gelu, TanhGelu, Other };

    const Epilogue& m_epilogue;
    Curve m_curve = Curve::Other;
    float m_least = -INFINITY;
    float m_most = INFINITY;
};

} // namespace moduscope::ir
