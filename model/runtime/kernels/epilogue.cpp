#include "model/runtime/kernels/epilogue.h"
#include "model/graph/traits.h"
#include "model/runtime/kernels/layers.h"

namespace moduscope::ir {
namespace {

/// "relu" for `aten::relu` and `aten::relu_`. Empty for what is not ATen's, or changes a value
/// that others see.
std::string pointwiseName(const Node& node)
{
    if (!node.op.starts_with("aten::") || !node.written.empty() || node.outputs.size() != 1)
        return {};
    return std::string(plainName(node.op));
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
    epilogue.inPlace = findOperator(concat("aten::", epilogue.name, '_').c_str());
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

c10::List<std::optional<at::Scalar>> Epilogue::scalarList() const
{
    c10::List<std::optional<at::Scalar>> list;
    for (const at::Scalar& scalar : scalars)
        list.push_back(scalar);
    return list;
}

at::Tensor Epilogue::apply(at::Tensor values) const
{
    if (!kernel)
        return values;
    Stack stack = arguments;
    stack.emplace(stack.begin(), std::move(values));
    if (inPlace && isOwned(stack.front().toTensor())
        && stack.front().toTensor().is_floating_point())
        inPlace->callBoxed(stack);
    else
        kernel(stack);
    return std::move(stack.front()).toTensor();
}

} // namespace moduscope::ir
