#include "model/graph/rewrite.h"

#include "model/core/network.h"
#include "model/graph/program.h"

namespace moduscope {

void Rewrite::noteChanges(const Network& before, const Network& after)
{
    for (const Outline::TensorName& name : before.outline().tensorNames())
        tensors[name.name].before = before.tensor(name.tensor).value;
    for (const Outline::TensorName& name : after.outline().tensorNames()) {
        tensors[name.name].after = after.tensor(name.tensor).value;
        tensors[name.name].isBuffer = !after.tensor(name.tensor).isParameter();
    }
    std::erase_if(tensors, [](const auto& entry) {
        const TensorChange& change = entry.second;
        return !change.isNew() && !change.hasLeft() && !change.isResized() && !change.isCast();
    });

    for (const Outline::Node& node : after.outline().nodes()) {
        if (!node.module->isWrapper() && !before.outline().findNode(node.path))
            addedModules[node.path] = node.module->qualifiedType;
    }
    for (const Outline::Node& node : before.outline().nodes()) {
        if (!node.module->isWrapper() && !after.outline().findNode(node.path))
            removedModules.insert(node.path);
    }
}

void rewriteProgram(Network& network, const Rewrite& rewrite)
{
    network.setProgram(network.program().rewritten(rewrite));
    // Bypassing a module can take an unknown operator out.
    if (const std::string& now = network.program().listing().obstacle;
        now != network.origin().obstacle)
        network.amendOrigin([&](Origin& origin) { origin.obstacle = now; });
}

} // namespace moduscope
