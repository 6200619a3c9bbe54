#include "model/inspect/blocks.h"

#include "model/inspect/roles.h"

#include <algorithm>

namespace moduscope {
namespace {

/// The node's children, if they are numbered and each is made of layers or has been bypassed.
std::vector<size_t> blocksIn(const Network& network, size_t parent)
{
    const auto& nodes = network.outline().nodes();
    std::vector<size_t> blocks;
    bool hasLayers = false;
    for (size_t node = parent + 1; node < nodes[parent].end; node = nodes[node].end) {
        const Module& module = *nodes[node].module;
        if (module.isWrapper())
            continue;
        const bool isComposed =
            nodes[node].tensorsEnd > nodes[node].tensorsBegin + module.tensors.size()
            && !module.child("lora_A");
        if (std::isdigit(static_cast<unsigned char>(nodes[node].path.back())) == 0
            || (!isComposed && module.type() != "Identity"))
            return {};
        hasLayers = hasLayers || isComposed;
        blocks.push_back(node);
    }
    return hasLayers ? blocks : std::vector<size_t>();
}

/// A stage keeps its blocks under one of these names. T5's `layer` and `experts` are parts of one.
bool holdsBlocksOfStage(const Outline::Node& node)
{
    const std::string_view name = lastComponent(node.path);
    return name == "blocks" || name == "layers";
}

void addBlockLists(const Network& network, size_t parent, bool isInStage,
                   std::vector<std::vector<size_t>>& lists)
{
    const auto& nodes = network.outline().nodes();
    const std::vector<size_t> blocks = !isInStage || holdsBlocksOfStage(nodes[parent])
        ? blocksIn(network, parent)
        : std::vector<size_t>();
    const size_t before = lists.size();
    for (size_t node = parent + 1; node < nodes[parent].end; node = nodes[node].end)
        addBlockLists(network, node, isInStage || !blocks.empty(), lists);
    if (!blocks.empty() && lists.size() == before)
        lists.push_back(blocks);
}

} // namespace

std::vector<std::vector<size_t>> findBlockLists(const Network& network)
{
    std::vector<std::vector<size_t>> lists;
    addBlockLists(network, 0, false, lists);
    return lists;
}

std::vector<size_t> findBlocks(const Network& network)
{
    std::vector<size_t> blocks;
    for (const std::vector<size_t>& list : findBlockLists(network))
        std::ranges::copy(list, std::back_inserter(blocks));
    return blocks;
}

bool isInAttention(const Network& network, size_t node)
{
    for (const auto& nodes = network.outline().nodes(); node != 0; node = nodes[node].parent) {
        const std::string name = lowercase(lastComponent(nodes[node].path));
        const bool isNamed = name.find("attn") != name.npos || name.find("attention") != name.npos
            || nodes[node].module->type().ends_with("Attention");
        if (isNamed && !isNormalisation(network, nodes[node]))
            return true;
    }
    return false;
}

} // namespace moduscope
