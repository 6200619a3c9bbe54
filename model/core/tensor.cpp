#include "model/core/tensor.h"

#include "model/core/text.h"
#include "model/core/torch_types.h"

#include <ATen/ops/tensor.h>

#include <cstring>

namespace moduscope {

std::string shapeText(const Shape& shape)
{
    Strings sizes;
    for (const int64_t size : shape)
        sizes.push_back(size < 0 ? "?" : std::to_string(size));
    return concat('[', join(sizes), ']');
}

Tensor::Tensor(at::Tensor value)
    : m_value(std::make_shared<const at::Tensor>(std::move(value)))
{
}

Tensor Tensor::fromFloats(const std::vector<float>& values, const Shape& shape)
{
    return Tensor(at::tensor(values, at::kFloat).reshape(shape));
}

Shape Tensor::shape() const
{
    return m_value->sizes().vec();
}

int64_t Tensor::elementCount() const
{
    return m_value->numel();
}

std::string Tensor::dtype() const
{
    return dtypeName(m_value->scalar_type());
}

bool Tensor::isDifferentiable() const
{
    return m_value->is_floating_point() || m_value->is_complex();
}

std::vector<float> Tensor::toFloats() const
{
    const at::Tensor values = realValues(*m_value).to(at::kFloat).contiguous();
    const auto* first = values.const_data_ptr<float>();
    return {first, first + values.numel()};
}

bool Tensor::sharesMemoryWith(const Tensor& other) const
{
    return m_value->is_alias_of(other.torch());
}

bool Tensor::identicalTo(const Tensor& other) const
{
    if (m_value->scalar_type() != other.torch().scalar_type() || shape() != other.shape())
        return false;
    const at::Tensor mine = packed(*m_value);
    const at::Tensor theirs = packed(other.torch());
    return mine.numel() == 0
        || std::memcmp(mine.const_data_ptr(), theirs.const_data_ptr(), mine.nbytes()) == 0;
}

} // namespace moduscope
