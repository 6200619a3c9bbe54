#include "model/tuning/training_graphs.h"

#include "model/graph/arguments.h"
#include "model/graph/traits.h"
#include "model/runtime/passes/passes.h"
#include "model/runtime/passes/registry.h"

#include <algorithm>

namespace moduscope {

namespace {

RunOptions forTraining(RunOptions options)
{
    options.followsModeSteps = true;
    options.withGradients = true;
    return options;
}

ir::Stack copyOf(const ir::Stack& values)
{
    return c10::IValue(c10::ivalue::Tuple::create(values)).deepcopy().toTupleRef().elements().vec();
}

/// Says by ValueId which constants are among `changing`. Others that the graph writes to become
/// copies, since they belong to the document.
std::vector<bool> bindConstants(ir::Graph& graph, const std::vector<Tensor>& changing,
                                at::Device device)
{
    std::vector<bool> changes(graph.values.size());
    for (size_t id = 0; id < changes.size(); ++id) {
        ir::Value& value = graph.values[id];
        if (!value.constant)
            continue;
        // A script's recurrent layer has its weights in a list.
        changes[id] =
            std::ranges::any_of(tensorsIn(*value.constant), [&](const NamedTensor& member) {
                return std::ranges::any_of(changing, [&](const Tensor& other) {
                    return other.torch().is_same(member.value.torch());
                });
            });
        if (!changes[id] && value.aliasGroup >= 0 && value.constant->isTensor())
            value.constant = value.constant->toTensor().clone().to(device);
    }
    ir::uploadConstants(graph, {device});
    return changes;
}

std::pair<ir::Graph, ir::Graph> splitAtFirstChange(const Network& network,
                                                   const RunOptions& options,
                                                   const std::vector<Tensor>& changing)
{
    ir::Graph graph = ir::compile(network, forTraining(options), ir::Use::Training);
    const std::vector<bool> changes =
        bindConstants(graph, changing, at::Device(options.device.name));
    const auto border = std::ranges::find_if(graph.nodes, [&](const ir::Node& node) {
        return std::ranges::any_of(node.inputs, [&](ir::ValueId id) { return bool(changes[id]); });
    });
    // A module whose forward goes on past the prefix is in train mode as a whole.
    for (ir::Node& node : std::span(graph.nodes.begin(), border)) {
        if (hasTrait(node.op, Trait::Dropout) && node.inputs.size() == 3)
            node.inputs[2] = graph.addConstant(false);
    }
    const auto count = int(border - graph.nodes.begin());
    return ir::splitAt(std::move(graph), count);
}

} // namespace

TrainingGraphs::TrainingGraphs(std::pair<ir::Graph, ir::Graph> parts, const RunOptions& options)
    : m_device(options.device)
    , m_prefix(std::move(parts.first), forTraining(options))
    , m_rest(std::move(parts.second), forTraining(options))
{
}

TrainingGraphs::TrainingGraphs(const Network& network, const RunOptions& options,
                               const std::vector<Tensor>& changing)
    : TrainingGraphs(splitAtFirstChange(network, options, changing), options)
{
}

TrainingGraphs::TrainingGraphs(const Network& network, const RunOptions& options)
    : TrainingGraphs(ir::splitAt(ir::compile(network, forTraining(options), ir::Use::Exact), 0),
                     options)
{
}

ir::Stack TrainingGraphs::runPrefix(const std::vector<Tensor>& inputs,
                                    const Progress& progress) const
{
    const auto arguments = [&] { return copyOf(ir::argumentsFor(inputs, m_device)); };
    // A copy of a view does not keep the rest of its storage alive.
    return copyOf(m_prefix.compute({arguments, {.progress = {progress.stop}}}));
}

NamedTensors TrainingGraphs::runRest(const ir::Stack& start, const Progress& progress) const
{
    return m_rest.run({[&] { return copyOf(start); }, {.progress = {progress.stop}}});
}

} // namespace moduscope
