#include "model/runtime/id_guard.h"

#include "model/graph/program.h"
#include "model/graph/traits.h"
#include "model/runtime/executor.h"
#include "model/runtime/passes/registry.h"

#include <ATen/ops/aminmax.h>

namespace moduscope {
namespace {

/// By value, whether it is made without a layer, and without a change in place.
std::vector<bool> cheapValuesOf(const ir::Graph& graph)
{
    std::vector<bool> isCheap(graph.values.size(), true);
    for (const ir::Node& node : graph.nodes) {
        const bool isLayer = node.control
            || std::ranges::any_of(std::array{Trait::MixesChannels, Trait::Embedding,
                                              Trait::Recurrent},
                                   [&](Trait trait) { return hasTrait(node.op, trait); });
        const bool hasCheapInputs = std::ranges::all_of(node.inputs, [&](ir::ValueId id) {
            return isCheap[id] && graph.values[id].aliasGroup < 0;
        });
        for (const ir::ValueId id : node.outputs)
            isCheap[id] = !isLayer && hasCheapInputs && graph.values[id].aliasGroup < 0;
    }
    return isCheap;
}

void dropUnread(ir::Graph& graph)
{
    std::unordered_set<ir::ValueId> read(graph.outputs.begin(), graph.outputs.end());
    std::vector<ir::Node> nodes = std::exchange(graph.nodes, {});
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
        if (std::ranges::none_of(node->outputs, [&](ir::ValueId id) { return read.contains(id); }))
            continue;
        read.insert(node->inputs.begin(), node->inputs.end());
        graph.nodes.push_back(std::move(*node));
    }
    std::ranges::reverse(graph.nodes);
}

} // namespace

IdGuard::IdGuard(const Network& network, const Device& device)
{
    const auto looksUp = [](const auto& step) { return hasTrait(step.op, Trait::Embedding); };
    if (device.isCpu() || std::ranges::none_of(network.program().listing().sites, looksUp))
        return;
    ir::Graph graph;
    try {
        graph = ir::compile(network, {}, ir::Use::Training);
    } catch (const ir::UnsupportedGraph&) {
        return;
    }
    const std::vector<bool> isCheap = cheapValuesOf(graph);
    graph.outputs.clear();
    for (const ir::Node& node : graph.nodes) {
        if (!looksUp(node) || !isCheap[node.inputs.at(1)])
            continue;
        if (const auto& weight = graph.values[node.inputs[0]].constant;
            weight && weight->isTensor()) {
            m_tables.push_back({node.path, weight->toTensor().size(0)});
            graph.outputs.push_back(node.inputs[1]);
        }
    }
    dropUnread(graph);
    m_ids = std::make_shared<const ir::Executor>(std::move(graph), RunOptions());
}

void IdGuard::check(const std::vector<Tensor>& inputs) const
{
    const auto isUploaded = [](const Tensor& input) {
        return input.defined() && !input.torch().is_cpu();
    };
    if (!m_ids || std::ranges::any_of(inputs, isUploaded))
        return;
    const ir::Stack all = m_ids->compute({[&] { return ir::argumentsFor(inputs, {}); }});
    for (size_t i = 0; i < all.size(); ++i) {
        const at::Tensor& ids = all[i].toTensor();
        if (ids.numel() == 0)
            continue;
        const auto [least, most] = at::aminmax(ids);
        for (const int64_t id : {least.item<int64_t>(), most.item<int64_t>()}) {
            if (id < 0 || id >= m_tables[i].rows)
                fail("the input makes ", describePath(m_tables[i].path), " look up the id ", id,
                     ", but it has only ", counted(m_tables[i].rows, "row"));
        }
    }
}

} // namespace moduscope
