#include "model/runtime/passes/registry.h"

#include "model/graph/traits.h"
#include "model/runtime/passes/passes.h"
#include "model/runtime/residency.h"
#include "model/runtime/run_support.h"

#include <map>

namespace moduscope::ir {

namespace {

using GraphPass = void (*)(Graph&, const Target&);

void letViewsCopyOnGpu(Graph& graph, const Target& target)
{
    if (!target.device.is_cpu())
        letViewsCopy(graph, target);
}

std::vector<GraphPass> passesFor(Use use)
{
    if (use == Use::Timed) {
        std::vector<GraphPass> others = passesFor(Use::Optimised);
        std::erase(others, &joinExpansions);
        return others;
    }
    static const std::map<Use, std::vector<GraphPass>> passes = {
        {Use::Exact,
         {findAliasGroups, protectConstants, uploadConstants, letViewsCopyOnGpu,
          trainRecurrentLayers, widenSlowProducts}},
        {Use::Optimised,
         {refuseObstacles, makeFunctional, findAliasGroups, protectConstants, uploadConstantsLater,
          keepFirstToken, assignKeys, letViewsCopy, fuseLayers, useInt8Kernels, joinExpansions,
          widenSlowProducts, reuseMemory, assignKeys}},
        {Use::Training,
         {findAliasGroups, writeStatisticsBack, letViewsCopyOnGpu, trainRecurrentLayers}},
    };
    return passes.at(use);
}

Target targetFor(const Network& network, const RunOptions& options)
{
    // They are packed as float32.
    constexpr int64_t mostPacked = int64_t{1} << 30;
    return {at::Device(options.device.name), reducedTypeOf(options.precision),
            network.countParameters().total <= mostPacked,
            options.precision == Precision::Tf32 && !options.device.isCpu()};
}

void runPasses(Graph& graph, Use use, const Target& target)
{
    for (const GraphPass pass : passesFor(use))
        pass(graph, target);
    graph.isOptimised = use == Use::Optimised || use == Use::Timed;
    for (Node& node : graph.nodes) {
        for (Graph& subgraph : node.subgraphs)
            runPasses(subgraph, use, target);
    }
}

bool roundsActivations(const Listing& listing)
{
    return listing.hasRoundingEdits || std::ranges::any_of(listing.sites, [](const Site& site) {
               return hasTrait(site.op, Trait::Rounds);
           });
}

} // namespace

double toleranceOf(const Network& network, const RunOptions& options)
{
    const auto hasType = [&](const auto& isThat) {
        return std::ranges::any_of(network.outline().tensorNames(), [&](const auto& name) {
            return isThat(network.tensor(name.tensor).value.torch().scalar_type());
        });
    };
    // An activation at the edge of two steps may go either way, and the layers after it then round
    // otherwise. So two int8 runs differ about as much as each does from the float model.
    if (hasType([](at::ScalarType type) { return type == at::kChar; })
        && roundsActivations(network.program().listing()))
        return 0.25;
    // After a cast of some modules the outputs are still float32, but round as those modules do.
    const bool isReduced = options.precision != Precision::Full
        || hasType([](at::ScalarType type) { return at::isReducedFloatingType(type); });
    return isReduced ? reducedTolerance : 1e-4;
}

Graph compile(const Network& network, const RunOptions& options, Use use, std::vector<bool> taps)
{
    releaseOrphans();
    Graph graph = network.program().lower(network, {options, std::move(taps), use != Use::Exact});
    runPasses(graph, use, targetFor(network, options));
    return graph;
}

} // namespace moduscope::ir
