#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace at {
class Tensor;
}

namespace moduscope {

using Shape = std::vector<int64_t>;

/// "[1, 3, 224, 224]". A negative size, which stands for any, prints as "?".
std::string shapeText(const Shape& shape);
/// "[1, 8], [1, 8]", abridged if there are many.
std::string shapesText(const std::vector<Shape>& shapes);

/// A handle to a LibTorch tensor that code without Torch headers can hold and read.
/// Copies share the values, and nothing writes to them once they are wrapped.
class Tensor {
public:
    Tensor() = default;
    explicit Tensor(at::Tensor value);
    static Tensor fromFloats(const std::vector<float>& values, const Shape& shape);

    /// A vector of int64.
    static Tensor fromIntegers(const std::vector<int64_t>& values);

    bool defined() const { return m_value != nullptr; }
    const at::Tensor& torch() const { return *m_value; }

    Shape shape() const;
    int64_t elementCount() const { return m_count; }
    int64_t byteCount() const { return m_count * m_elementSize; }
    /// PyTorch's name without its prefix: "float32", "int64".
    std::string dtype() const;
    /// Floating or complex: the types that can have a gradient.
    bool isDifferentiable() const { return m_isDifferentiable; }
    bool hasDtypeOf(const Tensor& other) const { return m_dtype == other.m_dtype; }

    /// The values in row-major order.
    std::vector<float> toFloats() const;

    /// One element, by its row-major index, in the fewest digits that tell it from its neighbours.
    std::string valueText(int64_t index) const;

    bool sharesMemoryWith(const Tensor& other) const;
    /// Same type, shape and bits, so a NaN equals itself.
    bool identicalTo(const Tensor& other) const;

private:
    std::shared_ptr<const at::Tensor> m_value;
    // Copies, since totals over a large model would spend their time following pointers.
    int64_t m_count = 0;
    int8_t m_dtype = 0;
    int8_t m_elementSize = 0;
    bool m_isDifferentiable = false;
};

struct NamedTensor {
    std::string name;
    Tensor value;
};
using NamedTensors = std::vector<NamedTensor>;

} // namespace moduscope
