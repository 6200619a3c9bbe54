#include "model/capture/capture.h"

#include "model/core/selector.h"
#include "model/core/torch_types.h"
#include "model/graph/program.h"
#include "model/runtime/runner.h"

#include <ATen/core/Tensor.h>

#include <algorithm>

namespace moduscope {
namespace {

std::set<SiteId> sitesOf(const Network& network, const Strings& paths)
{
    std::set<SiteId> sites;
    for (const std::string& path : paths)
        sites.insert(network.module(path)->sites.begin(), network.module(path)->sites.end());
    return sites;
}

/// `objectiveClass` gets the class of the first sample that runs.
Runner makeRunner(const Network& network, const CaptureRequest& request, int64_t& objectiveClass)
{
    if (!request.gradientTaps.empty() && !request.objective)
        fail("gradients need a class or a loss");
    Taps taps{sitesOf(network, request.taps),
              request.allShapes,
              request.costs,
              sitesOf(network, request.inputTaps),
              sitesOf(network, request.gradientTaps),
              sitesOf(network, request.measuredTaps),
              request.times,
              {},
              request.budget,
              request.keepsPartial};
    if (request.objective) {
        taps.objective = [objective = *request.objective, network,
                          &objectiveClass](const NamedTensors& outputs, int64_t rows) {
            int64_t later = 0;
            return objective.valueOf(network, outputs, rows,
                                     objectiveClass < 0 ? objectiveClass : later);
        };
    }
    RunOptions run = request.run;
    run.followsModeSteps = true;
    return {network, run, std::move(taps)};
}

/// A detached tensor shares its values, and has a flag and a gradient of its own.
Network withGradients(Network network)
{
    for (TensorId id = 0; id < network.tensorCount(); ++id) {
        if (TensorEntry& entry = network.tensor(id);
            entry.isParameter() && entry.value.isDifferentiable())
            entry.value = Tensor(entry.value.torch().detach().requires_grad_());
    }
    return network;
}

Capture collect(const Network& network, PassResult pass, Strings warnings)
{
    std::unordered_map<SiteId, const std::string*> paths;
    for (const Outline::Node& node : network.outline().nodes()) {
        for (const SiteId site : node.module->sites)
            paths.emplace(site, &node.path);
    }

    Capture result{.warnings = std::move(warnings), .keptBytes = pass.keptBytes};
    size_t order = 0;
    for (CallRecord& record : pass.records) {
        const auto path = paths.find(record.site);
        if (path == paths.end())
            continue;
        if (record.isOverBudget && std::ranges::count(result.overBudget, *path->second) == 0)
            result.overBudget.push_back(*path->second);
        record.order = order++;
        result.calls[*path->second].push_back(std::move(record));
    }
    if (pass.failure) {
        SiteId site = pass.failure->site();
        while (!paths.contains(site) && site != 0)
            site = network.program().listing().sites[site].caller;
        result.failure = {site == 0 ? "" : *paths.at(site), pass.failure->what(),
                          pass.failure->details()};
        return result;
    }

    Capture::Call& root = result.calls[""].emplace_back();
    root.cost = std::move(pass.cost);
    root.order = order;
    for (const NamedTensor& output : pass.outputs) {
        const Tensor copy(output.value.torch().to(at::kCPU, false, /*copy=*/true));
        result.outputs.push_back({output.name, copy});
        root.shapes.push_back(copy.shape());
        root.tensors.push_back(copy);
    }
    return result;
}

/// Calls `run` for the pass, and adds what the request asks for beyond it.
Capture captureWith(const Network& given, const CaptureRequest& request,
                    const std::function<PassResult(Runner&)>& run)
{
    const Network network = request.objective ? withGradients(given) : given;
    int64_t objectiveClass = -1;
    Runner runner = makeRunner(network, request, objectiveClass);
    PassResult pass = run(runner);
    Capture result = collect(network, std::move(pass), runner.warnings());
    result.device = runner.device();
    result.objectiveClass = objectiveClass;
    for (TensorId id = 0; request.objective && id < network.tensorCount(); ++id) {
        if (const at::Tensor& gradient = network.tensor(id).value.torch().grad();
            gradient.defined())
            result.parameterGradientNorms[id] =
                packed(gradient).to(at::kFloat).norm().item<double>();
    }
    if (!result.overBudget.empty())
        result.warnings.push_back(concat("The memory budget of ", bytesText(request.budget),
                                         " has no room for ", abridged(result.overBudget, 3), '.'));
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

NamedTensors Capture::tensorsOf(const std::string& path, Part part) const
{
    const auto list = std::array{&Call::tensors, &Call::inputs, &Call::gradients}.at(size_t(part));
    const char* suffix = std::array{"", "/input", "/grad"}.at(size_t(part));
    NamedTensors named;
    const auto found = calls.find(path);
    for (size_t call = 0; found != calls.end() && call < found->second.size(); ++call) {
        const std::vector<Tensor>& tensors = found->second[call].*list;
        const std::string name =
            concat(path.empty() ? "output" : path, call > 0 ? concat('@', call) : "", suffix);
        for (size_t member = 0; member < tensors.size(); ++member) {
            if (tensors[member].defined())
                named.push_back(
                    {tensors.size() > 1 ? concat(name, ':', member) : name, tensors[member]});
        }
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
    Capture result =
        captureWith(network, request, [&](Runner& runner) { return runner.run(inputs, progress); });
    if (const auto root = result.calls.find("");
        root != result.calls.end() && std::ranges::count(request.inputTaps, "") > 0) {
        for (const NamedTensor& input : inputs)
            root->second.front().inputs.push_back(input.value);
    }
    return result;
}

Strings captureMany(const Network& network, const CaptureRequest& request, const Progress& progress,
                    const std::function<void(const CaptureBatch&)>& work)
{
    return captureWith(network, request,
                       [&](Runner& runner) {
                           work([&](const NamedTensors& inputs) {
                               return collect(network, runner.run(inputs, progress), {});
                           });
                           return PassResult();
                       })
        .warnings;
}

} // namespace moduscope
