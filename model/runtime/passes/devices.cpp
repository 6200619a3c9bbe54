#include "model/graph/traits.h"
#include "model/runtime/passes/passes.h"
#include "model/runtime/residency.h"

#include <algorithm>

namespace moduscope::ir {
namespace {

/// By value, whether its readers all take it from the CPU if it is a tensor without dimensions.
/// Reading such a number back from a GPU would wait for all that is queued there.
std::vector<bool> valuesThatMayStay(const Graph& graph)
{
    // What is computed only from such numbers is on the CPU too, so its readers count as well.
    std::vector<bool> isNumber = c10::fmap(graph.values, [](const Value& value) {
        return !value.isMutable
            || (value.constant && value.constant->isTensor()
                && value.constant->toTensor().dim() == 0);
    });
    for (const Node& node : graph.nodes) {
        if (std::ranges::all_of(node.inputs, [&](ValueId id) { return bool(isNumber[id]); }))
            std::ranges::for_each(node.outputs, [&](ValueId id) { isNumber[id] = true; });
    }
    std::vector<bool> mayStay = isNumber;
    for (const ValueId id : graph.outputs)
        mayStay[id] = false;
    for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
        const bool isContent = node->isMark()
            || (hasTrait(node->op, Trait::TakesHostNumbers)
                && std::ranges::all_of(node->outputs, [&](ValueId id) {
                       return !isNumber[id] || !graph.values[id].isMutable || mayStay[id];
                   }));
        const bool changesFirst = node->op.ends_with('_') && node->inputs.size() > 1;
        for (size_t i = 0; i < node->inputs.size(); ++i) {
            if (!isContent || (i == 0 && changesFirst))
                mayStay[node->inputs[i]] = false;
        }
    }
    return mayStay;
}

std::vector<ValueId> constantsToUpload(const Graph& graph, at::Device device)
{
    std::vector<ValueId> found;
    if (device.is_cpu())
        return found;
    const std::vector<bool> mayStay = valuesThatMayStay(graph);
    for (ValueId id = 0; id < std::ssize(graph.values); ++id) {
        const std::optional<c10::IValue>& constant = graph.values[id].constant;
        if (constant && !mayStay[id] && (constant->isTensor() || constant->isTensorList()))
            found.push_back(id);
    }
    return found;
}

c10::IValue residentValue(const c10::IValue& constant, at::Device device)
{
    const auto place = [&](const at::Tensor& tensor) {
        return tensor.defined() ? resident(tensor, device) : tensor;
    };
    return constant.isTensor() ? c10::IValue(place(constant.toTensor()))
                               : c10::IValue(c10::fmap(constant.toTensorVector(), place));
}

} // namespace

void uploadConstants(Graph& graph, const Target& target)
{
    for (const ValueId id : constantsToUpload(graph, target.device))
        graph.values[id].constant = residentValue(graph.values[id].constant.value(), target.device);
}

void uploadConstantsLater(Graph& graph, const Target& target)
{
    const auto move = [device = target.device](Stack& stack) {
        stack[0] = residentValue(stack[0], device);
    };
    // The constant gets a new id, so that its readers need not change.
    const std::vector<ValueId> constants = constantsToUpload(graph, target.device);
    std::vector<Node> nodes = std::exchange(graph.nodes, {});
    for (const ValueId id : constants) {
        const ValueId source =
            graph.addConstant(std::exchange(graph.values[id].constant, std::nullopt).value());
        graph.nodes.push_back({"move", 0, move, {source}, {id}});
    }
    std::ranges::move(nodes, std::back_inserter(graph.nodes));
}

void letViewsCopy(Graph& graph, const Target& /*target*/)
{
    for (Node& node : graph.nodes) {
        const bool isByShape = node.op == "aten::view" && node.variant == keyOf(std::string_view());
        if ((isByShape || node.op == "aten::_unsafe_view")
            && graph.values[node.outputs.front()].aliasGroup < 0)
            node.kernel = [](Stack& stack) {
                stack = {stack[0].toTensor().reshape(stack[1].toIntVector())};
            };
    }
}

void trainRecurrentLayers(Graph& graph, const Target& target)
{
    for (Node& node : graph.nodes) {
        if (target.device.is_cpu() || !hasTrait(node.op, Trait::RecurrentLayers))
            continue;
        node.kernel = [plain = node.kernel](Stack& stack) {
            // In every overload the dropout is the only float, and the mode follows it.
            const auto dropout = std::ranges::find_if(stack, &c10::IValue::isDouble);
            if (c10::GradMode::is_enabled() && !dropout[1].toBool()) {
                dropout[0] = 0.0;
                dropout[1] = true;
            }
            plain(stack);
        };
    }
}

} // namespace moduscope::ir
