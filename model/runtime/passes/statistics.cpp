#include "model/runtime/passes/passes.h"

#include <array>

namespace moduscope::ir {

void writeStatisticsBack(Graph& graph, const Target& /*target*/)
{
    constexpr size_t mean = 3;
    for (Node& node : graph.nodes) {
        if (node.op != "aten::_native_batch_norm_legit_functional")
            continue;
        node.kernel = [call = node.kernel](Stack& stack) {
            const std::array stored = {stack[mean].toTensor(), stack[mean + 1].toTensor()};
            call(stack);
            // Unseen by autograd, as BatchNorm's own update is.
            for (size_t i = 0; i < stored.size(); ++i)
                stored.at(i).variable_data().copy_(stack[mean + i].toTensor().detach());
        };
    }
}

} // namespace moduscope::ir
