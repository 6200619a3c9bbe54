#include "model/capture/explain.h"

#include "model/core/torch_types.h"
#include "model/graph/program.h"
#include "model/graph/traits.h"
#include "model/inspect/hyperparameters.h"
#include "model/runtime/runner.h"

#include <ATen/ops/ones.h>

#include <cmath>
#include <span>

namespace moduscope {
namespace {

/// Of all the node's calls: a script lists those in branches that it does not take too.
std::set<SiteId> attentionSites(const Network& network, const std::string& path)
{
    std::set<SiteId> found;
    for (const SiteId own : network.module(path)->sites) {
        const Listing& listing = network.program().listing();
        for (const SiteId site :
             listing.sites[own].isCall() ? listing.operatorsOf(own) : std::vector{own}) {
            if (hasTrait(listing.sites[site].op, Trait::Attention))
                found.insert(site);
        }
    }
    return found;
}

/// `arguments` are the query, the key, the value and perhaps a mask.
at::Tensor weightsFrom(const std::vector<at::Tensor>& arguments, std::optional<double> scale,
                       bool isCausal)
{
    const at::Tensor& query = arguments[0];
    at::Tensor scores = query.matmul(arguments[1].transpose(-2, -1))
                            .mul(scale.value_or(1 / std::sqrt(double(query.size(-1)))));
    if (isCausal)
        scores = scores.masked_fill(at::ones({scores.size(-2), scores.size(-1)}, at::kBool).triu(1),
                                    -INFINITY);
    if (arguments.size() > 3) {
        const at::Tensor& mask = arguments[3];
        scores = mask.scalar_type() == at::kBool ? scores.masked_fill(mask.logical_not(), -INFINITY)
                                                 : scores.add(mask);
    }
    // A query that may see nothing gets zeros.
    return scores.softmax(-1).masked_fill(scores.isneginf().all(-1, /*keepdim=*/true), 0);
}

} // namespace

Tensor gradCam(const Network& network, const NamedTensors& inputs, const std::string& path,
               int64_t classId, const RunOptions& run, const Progress& progress)
{
    const Capture pass = capture(network, inputs,
                                 {.taps = {path},
                                  .run = run,
                                  .gradientTaps = {path},
                                  .objective = Objective{.classId = classId}},
                                 progress);
    const auto calls = pass.calls.find(path);
    if (calls == pass.calls.end())
        fail(describePath(path), " did not run on this input");
    const Capture::Call& call = calls->second.back();
    if (call.shapes.front().size() != 4 || call.tensors.front().elementCount() == 0)
        fail("Grad-CAM needs feature maps, but ", describePath(path), " gives ",
             shapesText(call.shapes));
    if (call.gradients.empty() || !call.gradients.front().defined())
        fail("no gradient reaches ", describePath(path));

    const at::Tensor weights =
        call.gradients.front().torch().to(at::kFloat).mean({2, 3}, /*keepdim=*/true);
    const at::Tensor map = call.tensors.front().torch().to(at::kFloat).mul(weights).sum(1).relu();
    const at::Tensor peak = map.amax({1, 2}, /*keepdim=*/true);
    return Tensor(map.div(peak.masked_fill(peak.eq(0), 1)));
}

bool hasFusedAttention(const Network& network, const std::string& path)
{
    const size_t count = attentionSites(network, path).size();
    return count > 0 && count <= network.module(path)->sites.size();
}

Tensor attentionWeights(const Network& network, const NamedTensors& inputs, const std::string& path,
                        const RunOptions& run, const Progress& progress)
{
    if (!hasFusedAttention(network, path))
        fail(describePath(path), " does not run exactly one scaled_dot_product_attention");
    const std::set<SiteId> sites = attentionSites(network, path);
    const PassResult pass =
        Runner(network, run, {.kept = sites, .keptInputs = sites}).run(inputs, progress);
    if (pass.records.empty() || pass.records.front().inputs.size() < 3)
        fail("the fused attention of ", describePath(path), " did not run on this input");

    const CallRecord& record = pass.records.front();
    std::vector<at::Tensor> arguments;
    arguments.reserve(record.inputs.size());
    for (const Tensor& input : record.inputs)
        arguments.push_back(input.isDifferentiable() ? input.torch().to(at::kFloat)
                                                     : input.torch());
    // With grouped queries, several heads share a key and a value.
    for (size_t i = 1; i < 3 && arguments[0].dim() == 4; ++i)
        arguments[i] =
            arguments[i].repeat_interleave(arguments[0].size(1) / arguments[i].size(1), 1);

    // A script decides as it runs whether attention is causal, so the output has to tell.
    const at::Tensor& output = record.tensors.front().torch();
    const auto scale = numberOf(network.program().listing().sites[record.site].settings, "scale");
    const auto errorOf = [&](const at::Tensor& weights) {
        return relativeError(weights.matmul(arguments[2]), output);
    };
    const at::Tensor plain = weightsFrom(arguments, scale, false);
    const at::Tensor causal = weightsFrom(arguments, scale, true);
    const at::Tensor& best = errorOf(causal) < errorOf(plain) ? causal : plain;
    if (errorOf(best) > (at::isReducedFloatingType(output.scalar_type()) ? 5e-2 : 1e-3))
        fail("the attention weights of ", describePath(path),
             " cannot be computed from its arguments");
    return Tensor(best.dim() == 3 ? best.unsqueeze(1) : best);
}

std::optional<std::string> lastConvolutionalBlock(const Network& network, const Capture& pass)
{
    const auto& nodes = network.outline().nodes();
    const std::vector<Site>& sites = network.program().listing().sites;
    std::vector<bool> hasConvolution(sites.size());
    std::vector<size_t> end(sites.size());
    for (size_t site = sites.size(); site-- > 1;) {
        const SiteId caller = sites[site].caller;
        hasConvolution[site] = hasConvolution[site] || hasTrait(sites[site].op, Trait::Convolution);
        hasConvolution[caller] = hasConvolution[caller] || hasConvolution[site];
        end[site] = std::max(end[site], site);
        end[caller] = std::max(end[caller], end[site]);
    }

    std::optional<std::string> block;
    size_t latest = 0;
    for (const Outline::Node& node : std::span(nodes).subspan(1)) {
        const auto calls = pass.calls.find(node.path);
        if (calls == pass.calls.end() || node.module->sites.empty())
            continue;
        const std::vector<Shape>& shapes = calls->second.back().shapes;
        const bool givesMaps =
            shapes.size() == 1 && shapes[0].size() == 4 && shapes[0][2] * shapes[0][3] > 1;
        // Parents come first, so they win a tie.
        if (const SiteId site = node.module->sites.back();
            givesMaps && hasConvolution[site] && end[site] > latest) {
            block = node.path;
            latest = end[site];
        }
    }
    return block;
}

} // namespace moduscope
