#include "model/runtime/kernels/activation.h"

#include "model/runtime/kernels/vectors.h"

#include <numbers>

namespace moduscope::ir {
namespace {

FOR_AVX2 void lowerTo(std::span<float> values, float most)
{
    for (size_t i = 0; i < values.size(); i += avx2Length) {
        auto& x = reinterpret_cast<Avx2Floats&>(values[i]);
        x = x > most ? most : x;
    }
}

FOR_AVX2 void applyHardSwish(std::span<float> values)
{
    for (size_t i = 0; i < values.size(); i += avx2Length) {
        auto& x = reinterpret_cast<Avx2Floats&>(values[i]);
        const Avx2Floats gate = x * (1.0F / 6) + 0.5F;
        const Avx2Floats positive = gate < 0 ? 0 : gate;
        x *= positive > 1 ? 1 : positive;
    }
}

/// Multiplies x by the sigmoid of `linear * x + cubic * x³`.
FOR_AVX2 void gateBySigmoid(std::span<float> values, float linear, float cubic)
{
    for (size_t i = 0; i < values.size(); i += avx2Length) {
        auto& x = reinterpret_cast<Avx2Floats&>(values[i]);
        const Avx2Floats z = x * (linear + cubic * x * x);
        Avx2Floats small = z < -z ? z : -z;
        exponentiate(small);
        x *= (z < 0 ? small : 1) / (1 + small);
    }
}

/// By formula 26.2.19 of Abramowitz and Stegun, whose normal distribution is good to 1.5e-7.
FOR_AVX2 void applyGelu(std::span<float> values)
{
    for (size_t i = 0; i < values.size(); i += avx2Length) {
        auto& x = reinterpret_cast<Avx2Floats&>(values[i]);
        const Avx2Floats z = x < -x ? -x : x;
        Avx2Floats power = 0.0000380036F + z * (0.0000488906F + z * 0.0000053830F);
        power = 1 + z * (0.0498673470F + z * (0.0211410061F + z * (0.0032776263F + z * power)));
        power *= power;
        power *= power;
        power *= power;
        const Avx2Floats tail = 0.5F / (power * power);
        x *= x < 0 ? tail : 1 - tail;
    }
}

} // namespace

Activation::Activation(const Epilogue& epilogue)
    : m_epilogue(epilogue)
{
    const std::string& name = epilogue.name;
    if (name == "none" || name == "relu") {
        m_curve = Curve::Line;
        m_least = name == "relu" ? 0 : -INFINITY;
    } else if (name == "hardtanh") {
        m_curve = Curve::Ceiling;
        m_least = epilogue.scalars.at(0).toFloat();
        m_most = epilogue.scalars.at(1).toFloat();
    } else if (name == "hardswish") {
        m_curve = Curve::HardSwish;
    } else if (name == "swish") {
        m_curve = Curve::Swish;
    } else if (name == "gelu") {
        m_curve = epilogue.algorithm == "tanh" ? Curve::TanhGelu : Curve::Gelu;
    }
}

void Activation::applyTo(std::span<float> values) const
{
    // 1 + tanh(u) is twice the sigmoid of 2u, and GELU's u is √(2/π) (x + 0.044715 x³).
    constexpr float twiceRoot = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
    switch (m_curve) {
    case Curve::Ceiling:
        return lowerTo(values, m_most);
    case Curve::HardSwish:
        return applyHardSwish(values);
    case Curve::Swish:
        return gateBySigmoid(values, 1, 0);
    case Curve::TanhGelu:
        return gateBySigmoid(values, twiceRoot, twiceRoot * 0.044715F);
    case Curve::Gelu:
        return applyGelu(values);
    case Curve::Line:
    case Curve::Other:
        return;
    }
}

at::Tensor Activation::finish(at::Tensor values) const
{
    return needsNoFinish() ? values : m_epilogue.apply(std::move(values));
}

} // namespace moduscope::ir
