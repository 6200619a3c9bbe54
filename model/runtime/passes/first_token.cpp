#include "model/graph/traits.h"
#include "model/runtime/passes/passes.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>

namespace moduscope::ir {
namespace {

bool isNumber(const Graph& graph, ValueId value, int64_t number)
{
    const c10::IValue* constant = graph.constantOf(value);
    return constant != nullptr && constant->isInt() && constant->toInt() == number;
}

/// How many of a node's first inputs it treats token by token. 0 if it may mix tokens.
size_t tokenwiseInputs(const Graph& graph, const Wiring& wiring, const Node& node)
{
    if (hasTrait(node.op, Trait::LayerNorm)) {
        const c10::IValue* shape = graph.constantOf(node.inputs[1]);
        const int maker = wiring.maker[node.inputs[1]];
        const bool isLastAxis = shape != nullptr
            ? shape->toListRef().size() == 1
            : maker != Wiring::outside && graph.nodes[maker].op == "prim::ListConstruct"
                && graph.nodes[maker].inputs.size() == 1;
        return isLastAxis ? 1 : 0;
    }
    return hasTrait(node.op, Trait::Tokenwise) && node.written.empty() ? 1
        : node.op == "aten::add" || node.op == "aten::mul"             ? 2
                                                                       : 0;
}

/// Tensors of other ranks stay whole: their first token is still where `select` looks for it.
void narrowToFirst(Stack& stack)
{
    if (stack[0].isTensor() && stack[0].toTensor().dim() == 3)
        stack[0] = stack[0].toTensor().slice(1, 0, 1).contiguous();
}

/// The nodes of which nothing but the first token is read.
std::set<int> findRegion(const Graph& graph, const Wiring& wiring)
{
    std::set<int> region;
    for (int i = int(graph.nodes.size()) - 1; i >= 0; --i) {
        const Node& node = graph.nodes[i];
        if (tokenwiseInputs(graph, wiring, node) == 0
            || graph.values[node.outputs.front()].aliasGroup >= 0)
            continue;
        const ValueId output = node.outputs.front();
        const auto wantsFirstOnly = [&](int index) {
            if (index == Wiring::outside)
                return false;
            const Node& reader = graph.nodes[index];
            if (reader.op == "aten::select")
                return reader.inputs.size() == 3 && isNumber(graph, reader.inputs[1], 1)
                    && isNumber(graph, reader.inputs[2], 0);
            const auto others =
                std::span(reader.inputs).subspan(tokenwiseInputs(graph, wiring, reader));
            return region.contains(index) && std::ranges::count(others, output) == 0;
        };
        if (!wiring.readers[output].empty()
            && std::ranges::all_of(wiring.readers[output], wantsFirstOnly))
            region.insert(i);
    }
    return region;
}

} // namespace

void keepFirstToken(Graph& graph, const Target& /*target*/)
{
    const Wiring wiring(graph);
    const std::set<int> region = findRegion(graph, wiring);
    std::map<int, size_t> counts;
    for (const int index : region)
        counts[index] = tokenwiseInputs(graph, wiring, graph.nodes[index]);
    int index = 0;
    for (Node& node : std::exchange(graph.nodes, {})) {
        for (size_t i = 0; i < counts[index]; ++i) {
            const ValueId input = node.inputs[i];
            if (region.contains(wiring.maker[input]) || !graph.values[input].isMutable)
                continue;
            node.inputs[i] = graph.add({.op = "first token",
                                        .kernel = narrowToFirst,
                                        .inputs = {input},
                                        .mayAlias = true});
            graph.values[node.inputs[i]].aliasGroup = graph.values[input].aliasGroup;
        }
        graph.nodes.push_back(std::move(node));
        ++index;
    }
}

} // namespace moduscope::ir
