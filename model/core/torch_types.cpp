#include "model/core/torch_types.h"

#include "model/base/checksum.h"
#include "model/base/error.h"
#include "model/base/mapped_file.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/tensor.h>
#include <array>
#include <limits>

namespace moduscope {
namespace {

constexpr auto dtypeNames = std::to_array<std::pair<at::ScalarType, std::string_view>>({
    {at::kFloat, "float32"},
    {at::kDouble, "float64"},
    {at::kHalf, "float16"},
    {at::kBFloat16, "bfloat16"},
    {at::kLong, "int64"},
    {at::kInt, "int32"},
    {at::kShort, "int16"},
    {at::kChar, "int8"},
    {at::kByte, "uint8"},
    {at::kComplexHalf, "complex32"},
    {at::kComplexFloat, "complex64"},
    {at::kComplexDouble, "complex128"},
});

} // namespace

std::string dtypeName(at::ScalarType type)
{
    for (const auto& [known, name] : dtypeNames) {
        if (known == type)
            return std::string(name);
    }
    // The rest differ from their C++ names only in case: bool, uint16, float8_e4m3fn, qint8.
    return lowercase(c10::toString(type));
}

at::ScalarType dtypeNamed(std::string_view name)
{
    for (int code = 0; code < int(at::ScalarType::Undefined); ++code) {
        if (dtypeName(at::ScalarType(code)) == name)
            return at::ScalarType(code);
    }
    fail("unknown dtype ", inQuotes(name));
}

void swapBytes(std::span<char> numbers, at::ScalarType type)
{
    const size_t width = c10::elementSize(type) / (at::isComplexType(type) ? 2 : 1);
    for (size_t at = 0; at + width <= numbers.size(); at += width)
        std::ranges::reverse(numbers.subspan(at, width));
}

at::Tensor packed(const at::Tensor& tensor)
{
    const at::Tensor dense = tensor.layout() == at::kStrided ? tensor : tensor.to_dense();
    return dense.detach().cpu().resolve_conj().resolve_neg().contiguous();
}

at::Tensor realValues(const at::Tensor& tensor)
{
    if (tensor.is_quantized())
        return tensor.dequantize();
    if (tensor.scalar_type() == at::kFloat4_e2m1fn_x2) {
        // Each byte is two values, the low half first: a sign and an index into these.
        const at::Tensor magnitudes = at::tensor({0.F, .5F, 1.F, 1.5F, 2.F, 3.F, 4.F, 6.F});
        const at::Tensor bytes = packed(tensor).view(at::kByte).to(at::kLong);
        const at::Tensor codes = at::stack({bytes.remainder(16), bytes.floor_divide(16)}, -1);
        return at::cat({magnitudes, magnitudes.neg()})
            .take(codes.flatten(std::max<int64_t>(0, codes.dim() - 2)));
    }
    return tensor.is_complex() ? packed(tensor).abs() : packed(tensor);
}

int64_t realCount(const at::Tensor& tensor)
{
    return tensor.numel() * (tensor.scalar_type() == at::kFloat4_e2m1fn_x2 ? 2 : 1);
}

void forEachPiece(const std::vector<at::Tensor>& tensors, const Progress& progress,
                  const std::function<void(const std::vector<std::span<const double>>&)>& visit)
{
    constexpr int64_t pieceSize = int64_t{1} << 18;
    std::vector<at::Tensor> flat;
    flat.reserve(tensors.size());
    for (const at::Tensor& tensor : tensors)
        flat.push_back((tensor.is_quantized() ? tensor.dequantize() : packed(tensor)).flatten());
    for (int64_t first = 0; first < flat.front().numel(); first += pieceSize) {
        progress.throwIfCancelled();
        std::vector<at::Tensor> copies;
        std::vector<std::span<const double>> pieces;
        for (const at::Tensor& values : flat) {
            const at::Tensor piece = values.slice(0, first, first + pieceSize);
            const at::Tensor& copy =
                copies.emplace_back(realValues(piece).to(at::kDouble, false, /*copy=*/true));
            pieces.emplace_back(copy.const_data_ptr<double>(), copy.numel());
            MappedFile::release(piece.const_data_ptr(), piece.nbytes());
        }
        visit(pieces);
    }
}

void forEachPiece(const at::Tensor& tensor, const Progress& progress,
                  const std::function<void(std::span<const double>)>& visit)
{
    forEachPiece(std::vector{tensor}, progress, [&](const auto& pieces) { visit(pieces.front()); });
}

bool lacksValues(const at::Tensor& tensor)
{
    return tensor.numel() > 0 && tensor.has_storage() && tensor.storage().data() == nullptr;
}

std::string viewIdentity(const at::Tensor& tensor)
{
    if (!tensor.has_storage() || tensor.numel() == 0)
        return concat(tensor.unsafeGetTensorImpl());
    return concat(tensor.const_data_ptr(), tensor.sizes(), tensor.strides(), tensor.scalar_type());
}

double relativeError(const at::Tensor& actual, const at::Tensor& expected)
{
    constexpr double disagree = std::numeric_limits<double>::infinity();
    if (actual.sizes() != expected.sizes())
        return disagree;
    if (actual.numel() == 0)
        return 0;
    const at::Tensor left = realValues(actual).to(at::kDouble);
    const at::Tensor right = realValues(expected).to(at::kDouble);
    // 0 where a value is finite, and a number of its own for NaN and for each infinity.
    const auto kinds = [](const at::Tensor& values) {
        return values.nan_to_num(1, 2, 3).sub(values.nan_to_num(0, 0, 0));
    };
    if (!kinds(left).equal(kinds(right)))
        return disagree;
    const at::Tensor finite = right.nan_to_num(0, 0, 0);
    const auto difference = left.nan_to_num(0, 0, 0).sub(finite).abs().max().item<double>();
    return difference == 0 ? 0 : difference / finite.abs().max().item<double>();
}

void addValues(const at::Tensor& tensor, Checksum& sum)
{
    if (!tensor.defined() || !tensor.is_cpu() || tensor.layout() != at::kStrided)
        return;
    const at::Tensor dense = tensor.contiguous();
    sum.add({static_cast<const char*>(dense.const_data_ptr()), dense.nbytes()});
}

} // namespace moduscope
