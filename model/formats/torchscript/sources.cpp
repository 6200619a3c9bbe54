#include "model/formats/torchscript/sources.h"

#include "model/formats/torchscript/nodes.h"

#include <unordered_set>

namespace moduscope::torchscript {
namespace {

using Sites = std::unordered_map<const jit::Node*, SiteId>;

/// The values that one which no operator computed is made of.
std::vector<const jit::Value*> partsOf(const jit::Value& value)
{
    const jit::Node* node = value.node();
    std::vector<const jit::Value*> parts;
    if (node->kind() == c10::prim::If) {
        for (const jit::Block* branch : node->blocks())
            parts.push_back(branch->outputs()[value.offset()]);
    } else if (node->kind() == c10::prim::Loop) {
        // A loop's inputs start with its count and condition, and its body's outputs with the
        // latter.
        parts = {node->input(value.offset() + 2),
                 node->blocks().front()->outputs()[value.offset() + 1]};
    } else if (node->kind() == c10::prim::Param) {
        if (const jit::Node* loop = node->owningBlock()->owningNode();
            loop != nullptr && loop->kind() == c10::prim::Loop)
            parts = {loop->input(value.offset() + 1)};
    } else {
        parts.assign(node->inputs().begin(), node->inputs().end());
    }
    return parts;
}

/// What has been put into a list or a dict before `reader` runs.
void addMembers(const jit::Value& container, const jit::Node& reader,
                std::vector<const jit::Value*>& values)
{
    for (const jit::Use& use : container.uses()) {
        const std::string_view op = use.user->kind().toUnqualString();
        if (use.offset == 0
            && (op == "append" || op == "_set_item" || op == "insert" || op == "extend")
            && use.user->isBefore(&reader))
            values.push_back(use.user->inputs().back());
    }
}

std::vector<SiteId> sourcesOf(const jit::Node& reader, const Sites& sites)
{
    std::set<SiteId> sources;
    std::unordered_set<const jit::Value*> seen;
    std::vector<const jit::Value*> pending(reader.inputs().begin(), reader.inputs().end());
    while (!pending.empty()) {
        const jit::Value* value = pending.back();
        pending.pop_back();
        if (!holdsTensors(value->type()) || !seen.insert(value).second)
            continue;
        if (const auto site = sites.find(value->node()); site != sites.end())
            sources.insert(site->second);
        else if (value->node() == value->owningGraph()->param_node())
            sources.insert(0);
        else
            std::ranges::copy(partsOf(*value), std::back_inserter(pending));
        addMembers(*value, reader, pending);
    }
    return {sources.begin(), sources.end()};
}

} // namespace

void noteDataflow(const jit::Graph& graph, const Sites& sites, Listing& listing)
{
    for (const auto& [node, site] : sites) {
        listing.sites[site].sources = sourcesOf(*node, sites);
        for (const jit::Use& use : node->output(0)->uses()) {
            const auto reader = sites.find(use.user);
            const bool asksForSizes = use.user->kind().is_aten() && use.offset == 0
                && !use.user->outputs().empty() && !holdsTensors(use.user->output(0)->type());
            if (reader != sites.end() || !asksForSizes)
                listing.sites[site].readers.push_back(reader == sites.end() ? 0 : reader->second);
        }
    }
    listing.sites.front().sources = sourcesOf(*graph.return_node(), sites);
}

} // namespace moduscope::torchscript
