#include "model/transforms/attention_heads.h"

#include "model/graph/program.h"
#include "model/graph/traits.h"
#include "model/runtime/runner.h"
#include "model/transforms/step_check.h"

#include <algorithm>

namespace moduscope {
namespace {

bool keepsHeadsApart(const Site& site)
{
    return site.op == "mul" || site.op == "type_as"
        || std::ranges::any_of(std::array{Trait::Reshape, Trait::Copy, Trait::Dropout},
                               [&](Trait trait) { return hasTrait(site.op, trait); });
}

/// The first operators after `start` that do more than that.
std::set<SiteId> nextOperators(const Listing& listing, SiteId start)
{
    std::set<SiteId> found;
    std::set<SiteId> seen;
    for (std::vector<SiteId> pending = listing.sites[start].readers; !pending.empty();) {
        const SiteId id = pending.back();
        pending.pop_back();
        if (!seen.insert(id).second)
            continue;
        if (id != 0 && keepsHeadsApart(listing.sites[id]))
            std::ranges::copy(listing.sites[id].readers, std::back_inserter(pending));
        else
            found.insert(id);
    }
    return found;
}

/// The operator that weighs the values, if the site is one or its softmax.
std::optional<SiteId> weighingOf(const Listing& listing, SiteId id)
{
    if (hasTrait(listing.sites[id].op, Trait::Attention))
        return id;
    if (!hasTrait(listing.sites[id].op, Trait::Softmax))
        return std::nullopt;
    for (const SiteId next : nextOperators(listing, id)) {
        const Site& site = listing.sites[next];
        if ((hasTrait(site.op, Trait::MatrixProduct) || site.op == "einsum")
            && site.weights.empty())
            return next;
    }
    return std::nullopt;
}

Strings projectionsAfter(const Network& network, SiteId weighing)
{
    const Listing& listing = network.program().listing();
    Strings matrices;
    for (const SiteId id : nextOperators(listing, weighing)) {
        const Site& site = listing.sites[id];
        if (id == 0 || site.weights.empty() || !hasTrait(site.op, Trait::MixesChannels))
            return {};
        // A merged adapter has left the tree, but not the listing.
        std::ranges::copy_if(site.weights, std::back_inserter(matrices),
                             [&](const std::string& name) {
                                 return network.outline().findTensor(name)
                                     && network.tensor(name).value.shape().size() > 1;
                             });
    }
    return matrices;
}

/// False for what lies in a module that has been bypassed.
bool stillRuns(const Network& network, const Site& site)
{
    const Listing& listing = network.program().listing();
    for (SiteId call = site.caller; call != 0; call = listing.sites[call].caller) {
        if (listing.replacements.contains(call))
            return false;
    }
    return network.outline().findNode(site.path).has_value();
}

} // namespace

std::vector<AttentionLayer> findAttention(const Network& network)
{
    const Listing& listing = network.program().listing();
    std::vector<AttentionLayer> layers;
    for (SiteId id = 1; id < std::ssize(listing.sites); ++id) {
        const Site& site = listing.sites[id];
        const std::optional<SiteId> weighing = weighingOf(listing, id);
        if (!weighing || !stillRuns(network, site))
            continue;
        // An nn.Softmax is a part of the module that calls it.
        AttentionLayer layer{listing.sites[*weighing].path, id,
                             projectionsAfter(network, *weighing)};
        if (std::ranges::none_of(layers, [&](const AttentionLayer& other) {
                return other.path == layer.path && other.projections == layer.projections;
            }))
            layers.push_back(std::move(layer));
    }
    return layers;
}

std::vector<int64_t> headCountsOf(const Network& network, const std::vector<AttentionLayer>& layers,
                                  const Progress& progress)
{
    const std::vector<NamedTensors> inputs = candidateInputs(network);
    if (inputs.empty())
        fail("the file has no example that would show how many heads there are; give 'head_count'");
    Taps taps;
    for (const AttentionLayer& layer : layers)
        taps.kept.insert(layer.site);
    const PassResult pass = inContext("the heads cannot be counted; give 'head_count'", [&] {
        return Runner(network, {}, taps).run(inputs.back(), {progress.stop});
    });
    const int64_t rows = inputs.back().front().value.shape().at(0);

    std::vector<int64_t> counts;
    for (const AttentionLayer& layer : layers) {
        const auto record = std::ranges::find(pass.records, layer.site, &CallRecord::site);
        const Shape shape = record == pass.records.end() ? Shape() : record->shapes.at(0);
        // With three axes, the heads are folded into the batch.
        if (shape.size() < 4 && (shape.size() < 3 || shape[0] % rows != 0))
            fail("the heads of ", describePath(layer.path),
                 " cannot be counted; give 'head_count'");
        counts.push_back(shape.size() > 3 ? shape[shape.size() - 3] : shape[0] / rows);
    }
    return counts;
}

} // namespace moduscope
