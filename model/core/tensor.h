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

/// A handle to a LibTorch tensor that code without Torch headers can hold and read.
/// Copies share the values, and nothing writes to them once they are wrapped.
class Tensor {
public:
    Tensor() = default;
    explicit Tensor(at::Tensor value);
    static Tensor fromFloats(const std::vector<float>& values, const Shape& shape);

    bool defined() const { return m_value != nullptr; }
    const at::Tensor& torch() const { return *m_value; }

    Shape shape() const;
    int64_t elementCount() const;
    /// PyTorch's name without its prefix: "float32", "int64".
    std::string dtype() const;
    /// Floating or complex: the types that can have a gradient.
    bool isDifferentiable() const;

    /// The values in row-major order.
    std::vector<float> toFloats() const;

    bool sharesMemoryWith(const Tensor& other) const;
    /// Same type, shape and bits, so a NaN equals itself.
    bool identicalTo(const Tensor& other) const;

private:
    std::shared_ptr<const at::Tensor> m_value;
};

struct NamedTensor {
    std::string name;
    Tensor value;
};
using NamedTensors = std::vector<NamedTensor>;

} // namespace moduscope
