#include "model/runtime/kernels/layers.h"
#include "model/runtime/passes/passes.h"

namespace moduscope::ir {

void joinExpansions(Graph& graph, const Target& target)
{
    if (!target.device.is_cpu() || target.reduced)
        return;
    const Wiring wiring(graph);
    // 0 for a node that is no convolution, or one that also adds.
    const auto groupsOf = [&](const Node& node) -> int64_t {
        if (node.op != "convolution" || node.inputs.size() != 2)
            return 0;
        const c10::IValue* groups =
            graph.constantOf(graph.nodes[wiring.maker[node.inputs[1]]].inputs[5]);
        return groups != nullptr ? groups->toInt() : 0;
    };
    for (int index = 0; index < std::ssize(graph.nodes); ++index) {
        Node& second = graph.nodes[index];
        const int maker = groupsOf(second) > 1 ? wiring.maker[second.inputs[0]] : Wiring::outside;
        if (maker == Wiring::outside || wiring.readers[second.inputs[0]].size() != 1)
            continue;
        Node& first = graph.nodes[maker];
        if (groupsOf(first) != 1 || graph.values[first.inputs[0]].aliasGroup >= 0
            || graph.values[second.inputs[0]].aliasGroup >= 0)
            continue;
        second.op = "two convolutions";
        second.variant = combined(first.variant, second.variant);
        second.kernel = runTwoConvolutions(*first.kernel.target<LayerCall>(),
                                           *second.kernel.target<LayerCall>());
        second.inputs = {first.inputs[0], first.inputs[1], second.inputs[1]};
        first.outputs.clear();
    }
    std::erase_if(graph.nodes, [](const Node& node) {
        return node.op == "convolution" && node.outputs.empty();
    });
}

} // namespace moduscope::ir
