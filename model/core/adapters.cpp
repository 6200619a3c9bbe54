#include "model/core/adapters.h"

#include "model/core/adapter_config.h"

#include <ATen/ops/empty_like.h>
#include <algorithm>

namespace moduscope {
namespace {

/// The name of the only tensor in a subtree.
std::string loneTensor(const Outline& outline, const std::string& path)
{
    const auto node = outline.findNode(path);
    if (!node || outline.nodes()[*node].tensorsEnd != outline.nodes()[*node].tensorsBegin + 1)
        return {};
    return outline.tensorNames()[outline.nodes()[*node].tensorsBegin].name;
}

/// Nothing for a square matrix, and for one without a bias.
std::optional<bool> biasFollowsColumns(const Network& network, const std::string& layer)
{
    const auto weight = network.outline().findTensor(joinPath(layer, "weight"));
    const auto bias = network.outline().findTensor(joinPath(layer, "bias"));
    const Shape shape = weight ? network.tensor(*weight).value.shape() : Shape();
    if (!bias || shape.size() != 2 || shape[0] == shape[1])
        return std::nullopt;
    return network.tensor(*bias).value.elementCount() == shape[1];
}

} // namespace

std::vector<Adapter> findAdapters(const Network& network)
{
    const Outline& outline = network.outline();
    std::vector<Adapter> adapters;
    for (const Outline::Node& node : outline.nodes()) {
        const bool isOfEmbedding = lastComponent(node.path) == "lora_embedding_A";
        if (lastComponent(node.path) != "lora_A" && !isOfEmbedding)
            continue;
        const std::string& layer = outline.nodes()[node.parent].path;
        Adapter adapter{
            .layer = layer,
            .down = loneTensor(outline, node.path),
            .up =
                loneTensor(outline, joinPath(layer, isOfEmbedding ? "lora_embedding_B" : "lora_B")),
            .alpha = ownAlphaOf(network, layer),
            .magnitude = loneTensor(outline, joinPath(layer, "lora_magnitude_vector")),
            .isOfEmbedding = isOfEmbedding};
        for (const char* name : {"base_layer.weight", "in_proj_weight", "weight"}) {
            if (outline.findTensor(joinPath(layer, name)))
                adapter.base = joinPath(layer, name);
        }
        if (adapter.base.empty() || adapter.down.empty() || adapter.up.empty())
            continue;
        if (const Shape shape = network.tensor(adapter.down).value.shape();
            shape.size() > 1 && shape.front() > 0) {
            adapter.rank = shape.front();
            adapters.push_back(std::move(adapter));
        }
    }
    return adapters;
}

std::optional<double> ownAlphaOf(const Network& network, const std::string& layer)
{
    const auto node = network.outline().findNode(joinPath(layer, "lora_A"));
    return node ? numberOf(network.outline().nodes()[*node].module->settings, "alpha")
                : std::nullopt;
}

std::optional<double> alphaOf(const Network& network, const Adapter& adapter)
{
    if (adapter.alpha)
        return adapter.alpha;
    const std::optional<AdapterConfig> config = AdapterConfig::of(network.origin());
    return config ? std::optional(config->alphaOf(adapter.layer, adapter.rank)) : std::nullopt;
}

Tensor mergedWeight(const Network& network, const Adapter& adapter, double alpha)
{
    const at::Tensor& base = network.tensor(adapter.base).value.torch();
    // In 16 bits the small terms would be rounded twice.
    const at::ScalarType wide = base.scalar_type() == at::kDouble ? at::kDouble : at::kFloat;
    const auto matrix = [&](const std::string& name) {
        return network.tensor(name).value.torch().to(wide).flatten(1);
    };
    at::Tensor change =
        matrix(adapter.up).mul(alpha / double(adapter.rank)).matmul(matrix(adapter.down));
    const std::optional<AdapterConfig> config = AdapterConfig::of(network.origin());
    const bool isTransposed = base.dim() == 2
        && (adapter.isOfEmbedding || change.sizes() != base.sizes()
            || (base.size(0) == base.size(1)
                && ((config && config->hasInputsFirst
                     && network.outline().findTensor(joinPath(parentPath(adapter.base), "bias")))
                    || hasInputsFirst(network, adapter.base))));
    // With a row for each output.
    at::Tensor rows = isTransposed ? base.to(wide).t() : base.to(wide).flatten(1);
    if (change.sizes() != rows.sizes())
        fail("its adapter does not fit the shape ", shapeText(base.sizes().vec()));
    rows = rows.add(change);
    if (!adapter.magnitude.empty()) {
        const at::Tensor lengths =
            network.tensor(adapter.magnitude).value.torch().to(wide).reshape({-1, 1});
        rows = rows.mul(lengths.div(rows.square().sum(1, true).sqrt()));
    } else if (config && config->isDora && !adapter.alpha) {
        fail("its adapter is DoRA by adapter_config.json, but has no lora_magnitude_vector");
    }
    return Tensor(at::empty_like(base).copy_(isTransposed ? rows.t() : rows.reshape(base.sizes())));
}

std::vector<Setting> adapterSettings(double alpha)
{
    return {{"alpha", realText(alpha)}};
}

bool hasInputsFirst(const Network& network, const std::string& weight)
{
    const std::string layer(parentPath(weight));
    const Module& module = *network.module(layer);
    if (!module.qualifiedType.empty() || network.tensor(weight).value.shape().size() != 2)
        return module.type() == "Conv1D";
    if (const auto known = biasFollowsColumns(network, layer))
        return *known;
    // A layer without a bias, such as GPT-2's head, is no Conv1D.
    return network.outline().findTensor(joinPath(layer, "bias"))
        && std::ranges::any_of(network.outline().nodes(), [&](const Outline::Node& node) {
               return biasFollowsColumns(network, node.path).value_or(false);
           });
}

} // namespace moduscope
