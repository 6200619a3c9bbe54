#include "model/runtime/kernels/epilogue.h"

#include "model/runtime/passes/passes.h"

#include <ATen/ExpandUtils.h>

namespace moduscope::ir {
namespace {

/// "relu" for `aten::relu` and `aten::relu_`. Empty for what is not ATen's, or changes a value
/// that others see.
std::string pointwiseName(const Node& node)
{
    if (!node.op.starts_with("aten::") || !node.written.empty() || node.outputs.size() != 1)
        return {};
    return node.op.substr(6, node.op.size() - (node.op.ends_with('_') ? 7 : 6));
}

/// Whether a result with `other` has the type and shape of `target`.
bool fitsInto(const c10::IValue& other, const at::Tensor& target)
{
    if (!other.isTensor())
        return !other.isComplexDouble();
    const at::Tensor& tensor = other.toTensor();
    return tensor.dtype() == target.dtype() && at::is_expandable_to(tensor.sizes(), target.sizes());
}

} // namespace

bool isOwned(const at::Tensor& tensor)
{
    return tensor.use_count() == 1 && tensor.has_storage() && tensor.storage().use_count() == 1
        && tensor.is_non_overlapping_and_dense() && !tensor.requires_grad();
}

std::optional<Epilogue> Epilogue::of(const Graph& graph, const Node& node)
{
    Epilogue epilogue{.name = pointwiseName(node), .kernel = node.kernel};
    for (size_t i = 1; i < node.inputs.size(); ++i) {
        const c10::IValue* constant = graph.constantOf(node.inputs[i]);
        if (constant == nullptr)
            return std::nullopt;
        epilogue.arguments.push_back(*constant);
    }
    std::string& name = epilogue.name;
    if (name == "silu") {
        name = "swish";
    } else if (name == "relu6") {
        name = "hardtanh";
        epilogue.scalars = {0.0, 6.0};
    } else if (name == "hardtanh" || name == "leaky_relu") {
        for (const c10::IValue& argument : epilogue.arguments)
            epilogue.scalars.push_back(argument.toScalar());
    } else if (name == "gelu") {
        epilogue.algorithm = epilogue.arguments.at(0).toStringRef();
    } else if (name != "relu" && name != "hardswish" && name != "hardsigmoid" && name != "sigmoid"
               && name != "tanh") {
        return std::nullopt;
    }
    return epilogue;
}

Key Epilogue::key() const
{
    return combined(keyOf(std::string_view(name)),
                    keyOf(c10::IValue(c10::ivalue::Tuple::create(arguments))));
}

at::Tensor Epilogue::apply(at::Tensor values) const
{
    if (!kernel)
        return values;
    Stack stack = arguments;
    stack.emplace(stack.begin(), std::move(values));
    kernel(stack);
    return std::move(stack.front()).toTensor();
}

void reuseMemory(Graph& graph)
{
    for (Node& node : graph.nodes) {
        const bool isBinary = (node.op == "aten::add" || node.op == "aten::mul")
            && node.variant == keyOf(std::string_view("Tensor"));
        if (!isBinary && (node.takesFirst || !Epilogue::of(graph, node)))
            continue;
        const auto inPlace =
            c10::Dispatcher::singleton().findSchema({node.op + '_', isBinary ? "Tensor" : ""});
        if (!inPlace)
            continue;
        const bool commutes = isBinary
            && (node.op == "aten::mul"
                || (graph.constantOf(node.inputs[2]) != nullptr
                    && graph.constantOf(node.inputs[2])->toScalar().equal(1)));
        node.kernel = [plain = node.kernel, inPlace = *inPlace, isBinary, commutes](Stack& stack) {
            const auto canHold = [&](size_t target) {
                if (!stack[target].isTensor())
                    return false; // TorchScript has some of these for numbers too
                const at::Tensor& tensor = stack[target].toTensor();
                return isOwned(tensor) && tensor.is_floating_point()
                    && (!isBinary || fitsInto(stack[1 - target], tensor));
            };
            // The result must be laid out as the first argument is, since a view may follow.
            if (commutes && !canHold(0) && canHold(1)
                && (stack[0].toTensor().sizes() != stack[1].toTensor().sizes()
                    || stack[0].toTensor().strides() == stack[1].toTensor().strides()))
                std::swap(stack[0], stack[1]);
            if (canHold(0))
                inPlace.callBoxed(stack);
            else
                plain(stack);
        };
    }
}

} // namespace moduscope::ir
