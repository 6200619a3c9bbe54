#include "model/graph/flops.h"
#include "model/graph/traits.h"

#include <ATen/core/Tensor.h>

namespace moduscope {
namespace {

using Arguments = c10::ArrayRef<const c10::IValue>;

int64_t rowsOf(const at::Tensor& tensor)
{
    return tensor.numel() / std::max<int64_t>(1, tensor.size(-1));
}

int64_t product(const at::Tensor& left, const at::Tensor& right)
{
    return left.numel() * (right.dim() > 1 ? right.size(-1) : 1);
}

/// Input, weight, bias, stride, padding, dilation, transposed.
int64_t convolution(Arguments arguments)
{
    const at::Tensor& input = arguments.at(0).toTensor();
    const at::Tensor& weight = arguments.at(1).toTensor();
    int64_t positions = input.size(0);
    for (int64_t axis = 2; axis < input.dim(); ++axis) {
        const auto setting = [&](size_t index) {
            const std::vector<int64_t> values = arguments.at(index).toIntVector();
            return values.at(values.size() == 1 ? 0 : axis - 2);
        };
        const int64_t room =
            input.size(axis) + 2 * setting(4) - setting(5) * (weight.size(axis) - 1) - 1;
        positions *= arguments.at(6).toBool() ? input.size(axis)
                                              : room / std::max<int64_t>(1, setting(3)) + 1;
    }
    return positions * weight.numel();
}

/// Each step multiplies by every matrix of every layer and direction once.
int64_t recurrence(Arguments arguments)
{
    const bool isPacked = arguments.at(3).isList(); // the batch sizes come second
    int64_t weights = 0;
    for (const at::Tensor& parameter : arguments.at(isPacked ? 3 : 2).toTensorVector())
        weights += parameter.dim() == 2 ? parameter.numel() : 0;
    return rowsOf(arguments.at(0).toTensor()) * weights;
}

std::optional<int64_t> multiplyAdds(std::string_view op, Arguments arguments)
{
    const auto tensor = [&](size_t index) -> const at::Tensor& {
        return arguments.at(index).toTensor();
    };
    const auto isOneOf = [op](std::initializer_list<std::string_view> names) {
        return std::ranges::count(names, op) > 0;
    };
    if (isOneOf({"mm", "bmm", "mv", "dot", "_int_mm", "_scaled_mm"}))
        return product(tensor(0), tensor(1));
    if (isOneOf({"addmm", "addmm_", "baddbmm", "baddbmm_", "addbmm", "addmv", "_addmm_activation"}))
        return product(tensor(1), tensor(2));
    if (op == "linear")
        return rowsOf(tensor(0)) * tensor(1).numel();
    if (isOneOf({"convolution", "_convolution"}))
        return convolution(arguments);
    if (op == "scaled_dot_product_attention" || op.starts_with("_scaled_dot_product_"))
        return rowsOf(tensor(0)) * tensor(1).size(-2) * (tensor(1).size(-1) + tensor(2).size(-1));
    if (hasTrait(op, Trait::RecurrentLayers))
        return recurrence(arguments);
    return std::nullopt;
}

} // namespace

std::optional<int64_t> flopsOf(std::string_view op, Arguments arguments)
{
    try {
        const std::optional<int64_t> count = multiplyAdds(op, arguments);
        return count ? std::optional(2 * *count) : std::nullopt;
    } catch (const std::exception&) {
        return std::nullopt; // the operator is about to refuse these arguments, and says why
    }
}

} // namespace moduscope
