#include "model/core/tensor.h"

#include "model/base/mapped_file.h"
#include "model/base/text.h"
#include "model/core/torch_types.h"

#include <ATen/ops/tensor.h>
#include <ATen/ops/view_as_real.h>

#include <charconv>
#include <cstring>

namespace moduscope {
namespace {

/// The number with the fewest decimal digits that is the same float32.
double shortestAsFloat(double number)
{
    std::array<char, 32> digits = {};
    std::from_chars(digits.data(), std::to_chars(digits.begin(), digits.end(), float(number)).ptr,
                    number);
    return number;
}

/// Copies bytes, since a tensor in a mapped file may lie at any address.
template <typename Value> std::vector<Value> valuesAs(const at::Tensor& tensor)
{
    const at::Tensor source = packed(tensor.to(c10::CppTypeToScalarType<Value>::value));
    std::vector<Value> values(source.numel());
    if (!values.empty())
        std::memcpy(values.data(), source.const_data_ptr(), source.nbytes());
    return values;
}

} // namespace

std::string shapeText(const Shape& shape)
{
    Strings sizes;
    for (const int64_t size : shape)
        sizes.push_back(size < 0 ? "?" : std::to_string(size));
    return concat('[', join(sizes), ']');
}

std::string shapesText(const std::vector<Shape>& shapes)
{
    Strings texts;
    std::ranges::transform(shapes, std::back_inserter(texts), shapeText);
    return abridged(texts, 3);
}

Tensor::Tensor(at::Tensor value)
    : m_value(std::make_shared<const at::Tensor>(std::move(value)))
{
    if (!m_value->defined())
        return;
    m_count = m_value->numel();
    m_dtype = int8_t(m_value->scalar_type());
    m_elementSize = int8_t(m_value->element_size());
    m_isDifferentiable = m_value->is_floating_point() || m_value->is_complex();
}

Tensor Tensor::fromIntegers(const std::vector<int64_t>& values)
{
    return Tensor(at::tensor(values, at::kLong));
}

Tensor Tensor::fromFloats(const std::vector<float>& values, const Shape& shape)
{
    return Tensor(at::tensor(values, at::kFloat).reshape(shape));
}

Shape Tensor::shape() const
{
    return m_value->sizes().vec();
}

std::string Tensor::dtype() const
{
    return dtypeName(m_value->scalar_type());
}

std::vector<float> Tensor::toFloats() const
{
    return valuesAs<float>(realValues(*m_value));
}

std::string Tensor::valueText(int64_t index) const
{
    const bool selects = m_value->layout() == at::kStrided || m_value->layout() == at::kSparse;
    at::Tensor element = selects ? *m_value : packed(*m_value);
    for (int64_t stride = elementCount(); element.dim() > 0; index %= stride) {
        stride /= element.size(0);
        element = element.select(0, index / stride);
    }
    if (element.is_complex())
        element = at::view_as_real(packed(element));
    if (element.scalar_type() == at::kBool)
        return packed(element).view(at::kByte).item<int>() != 0 ? "True" : "False";
    if (element.scalar_type() == at::kUInt64)
        return std::to_string(valuesAs<uint64_t>(element).front());
    if (at::isIntegralType(element.scalar_type(), false))
        return std::to_string(element.to(at::kLong).item<int64_t>());

    // A complex number and a pair of 4-bit ones have two parts.
    Strings texts;
    for (const double part : valuesAs<double>(realValues(element)))
        texts.push_back(
            realText(element.scalar_type() == at::kDouble ? part : shortestAsFloat(part)));
    return texts.size() == 1 ? texts.front() : concat('(', join(texts), ')');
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
    const bool isSame = mine.numel() == 0
        || std::memcmp(mine.const_data_ptr(), theirs.const_data_ptr(), mine.nbytes()) == 0;
    MappedFile::release(mine.const_data_ptr(), mine.nbytes());
    MappedFile::release(theirs.const_data_ptr(), theirs.nbytes());
    return isSame;
}

} // namespace moduscope
