#include "model/capture/capture.h"

#include "model/core/selector.h"
#include "model/data/dataset.h"
#include "model/program/runner.h"

#include <ATen/core/Tensor.h>

#include <algorithm>

namespace moduscope {
namespace {

Runner makeRunner(const Network& network, const CaptureRequest& request)
{
    Taps taps{.allShapes = request.allShapes, .costs = request.costs};
    for (const std::string& path : request.taps) {
        const std::vector<SiteId>& sites = network.module(path)->sites;
        taps.kept.insert(sites.begin(), sites.end());
    }
    RunOptions run = request.run;
    run.followsModeSteps = true;
    return {network, run, std::move(taps)};
}

Capture collect(const Network& network, Pass pass, Strings warnings)
{
    std::unordered_map<SiteId, const std::string*> paths;
    for (const Outline::Node& node : network.outline().nodes()) {
        for (const SiteId site : node.module->sites)
            paths.emplace(site, &node.path);
    }

    Capture result{.warnings = std::move(warnings)};
    for (Pass::Record& record : pass.records) {
        if (const auto path = paths.find(record.site); path != paths.end())
            result.calls[*path->second].push_back(
                {std::move(record.shapes), std::move(record.tensors), std::move(record.cost)});
    }
    Capture::Call& root = result.calls[""].emplace_back();
    root.cost = std::move(pass.cost);
    for (const NamedTensor& output : pass.outputs) {
        const Tensor copy(output.value.torch().to(at::kCPU, false, /*copy=*/true));
        result.outputs.push_back({output.name, copy});
        root.shapes.push_back(copy.shape());
        root.tensors.push_back(copy);
    }
    return result;
}

} // namespace

Cost Capture::costOf(const std::string& path) const
{
    Cost total;
    const auto add = [&](const std::vector<Call>& nodeCalls) {
        for (const Call& call : nodeCalls) {
            total.flops += call.cost.flops;
            total.outputBytes += call.cost.outputBytes;
            total.uncounted.insert(call.cost.uncounted.begin(), call.cost.uncounted.end());
        }
    };
    if (const auto own = calls.find(path); own != calls.end()) {
        add(own->second);
        total.inputShapes = own->second.front().cost.inputShapes;
        return total;
    }
    // A container such as ModuleList is never called, and costs what its outermost members do.
    const std::string prefix = path + '.';
    for (auto at = calls.lower_bound(prefix); at != calls.end() && at->first.starts_with(prefix);
         ++at) {
        std::string_view above = parentPath(at->first);
        while (above != path && !calls.contains(std::string(above)))
            above = parentPath(above);
        if (above == path)
            add(at->second);
    }
    return total;
}

NamedTensors Capture::tensorsOf(const std::string& path) const
{
    NamedTensors named;
    const auto found = calls.find(path);
    for (size_t call = 0; found != calls.end() && call < found->second.size(); ++call) {
        const std::vector<Tensor>& tensors = found->second[call].tensors;
        const std::string name =
            concat(path.empty() ? "output" : path, call > 0 ? concat('@', call) : "");
        for (size_t member = 0; member < tensors.size(); ++member)
            named.push_back(
                {tensors.size() > 1 ? concat(name, ':', member) : name, tensors[member]});
    }
    return named;
}

Strings resolveTaps(const Network& network, const Strings& selectors, Strings& warnings)
{
    const auto& nodes = network.outline().nodes();
    std::set<size_t> tapped;
    for (const std::string& text : selectors) {
        const Selection selection = Selector(text).select(network);
        std::ranges::copy(selection.warnings, std::back_inserter(warnings));
        Strings idle;
        bool anyRuns = false;
        for (size_t node = 0; node < nodes.size(); ++node) {
            if (!selection.isShown(network, node))
                continue;
            if (nodes[node].module->sites.empty()) {
                idle.push_back(nodes[node].path);
            } else {
                tapped.insert(node);
                anyRuns = true;
            }
        }
        const std::string reason = concat("The file records no call of ", abridged(idle),
                                          " (a container, an identity, or unused).");
        if (!anyRuns) {
            fail("the tap ", inQuotes(text), " names nothing that has an output. ",
                 idle.empty() ? "Taps are modules and functional wrappers." : reason);
        }
        if (!idle.empty())
            warnings.push_back(reason);
    }
    Strings paths;
    for (const size_t node : tapped)
        paths.push_back(nodes[node].path);
    return paths;
}

Capture capture(const Network& network, const NamedTensors& inputs, const CaptureRequest& request,
                const Progress& progress)
{
    Runner runner = makeRunner(network, request);
    Pass pass = runner.run(inputs, progress);
    return collect(network, std::move(pass), runner.warnings());
}

Capture capture(const Network& network, const Dataset& data, int64_t batchSize,
                const CaptureRequest& request, const Progress& progress)
{
    Runner runner = makeRunner(network, request);
    std::vector<PartialPass> parts;
    Strings warnings = data.warnings();
    forEachBatch(data, batchSize, request.run.device, progress, warnings, [&](const Batch& batch) {
        const int64_t rows = std::ssize(batch.samples);
        parts.push_back({runner.run(batch.inputs, progress), rows, rows});
    });
    std::ranges::copy(runner.warnings(), std::back_inserter(warnings));
    return collect(network, joinPasses(std::move(parts)), std::move(warnings));
}

} // namespace moduscope
