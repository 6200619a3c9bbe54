#include "model/runtime/passes/passes.h"

#include "model/runtime/kernels/layers.h"

#include <ATen/ExpandUtils.h>

namespace moduscope::ir {

namespace {

/// Whether a result with `other` has the type and shape of `target`.
bool fitsInto(const c10::IValue& other, const at::Tensor& target)
{
    if (!other.isTensor())
        return !other.isComplexDouble();
    const at::Tensor& tensor = other.toTensor();
    return tensor.dtype() == target.dtype() && at::is_expandable_to(tensor.sizes(), target.sizes());
}

} // namespace

void reuseMemory(Graph& graph, const Target& /*target*/)
{
    for (Node& node : graph.nodes) {
        const bool isBinary = (node.op == "aten::add" || node.op == "aten::mul")
            && node.variant == keyOf(std::string_view("Tensor"));
        if (!isBinary && (node.overwritesFirst || !Epilogue::of(graph, node)))
            continue;
        const auto inPlace = findOperator((node.op + '_').c_str(), isBinary ? "Tensor" : "");
        if (!inPlace)
            continue;
        const bool commutes = isBinary
            && (node.op == "aten::mul"
                || (graph.constantOf(node.inputs[2]) != nullptr
                    && graph.constantOf(node.inputs[2])->toScalar().equal(1)));
        node.kernel = [plain = node.kernel, inPlace = *inPlace, isBinary, commutes](Stack& stack) {
            const auto canHold = [&](size_t place) {
                if (!stack[place].isTensor())
                    return false; // TorchScript has some of these for numbers too
                const at::Tensor& tensor = stack[place].toTensor();
                return isOwned(tensor) && tensor.is_floating_point()
                    && (!isBinary || fitsInto(stack[1 - place], tensor));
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
