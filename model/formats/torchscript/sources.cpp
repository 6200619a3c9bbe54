#include "model/formats/torchscript/sources.h"

#include "model/formats/torchscript/nodes.h"

#include <algorithm>
#include <torch/csrc/jit/ir/constants.h>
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

/// Of `values` as they are when `reader` runs.
std::vector<SiteId> sourcesOf(c10::ArrayRef<const jit::Value*> values, const jit::Node& reader,
                              const Sites& sites)
{
    std::vector<SiteId> sources;
    const auto add = [&](SiteId site) {
        if (std::ranges::count(sources, site) == 0)
            sources.push_back(site);
    };
    std::unordered_set<const jit::Value*> seen;
    std::vector<const jit::Value*> pending(values.rbegin(), values.rend());
    while (!pending.empty()) {
        const jit::Value* value = pending.back();
        pending.pop_back();
        if (!holdsTensors(value->type()) || !seen.insert(value).second)
            continue;
        if (const auto site = sites.find(value->node()); site != sites.end())
            add(site->second);
        else if (value->node() == value->owningGraph()->param_node())
            add(0);
        else
            std::ranges::reverse_copy(partsOf(*value), std::back_inserter(pending));
        addMembers(*value, reader, pending);
    }
    return sources;
}

/// The keys and values that a dict is built from, and then those that are put into it.
std::vector<const jit::Value*> entriesOf(const jit::Value& dict)
{
    std::vector<const jit::Value*> entries = dict.node()->inputs().vec();
    std::vector<const jit::Node*> setters;
    for (const jit::Use& use : dict.uses()) {
        if (use.offset == 0 && use.user->kind() == c10::aten::_set_item)
            setters.push_back(use.user);
    }
    std::ranges::sort(setters, [](const jit::Node* left, const jit::Node* right) {
        return left != right && left->isBefore(right);
    });
    for (const jit::Node* setter : setters)
        entries.insert(entries.end(), {setter->input(1), setter->input(2)});
    return entries;
}

/// Takes a result apart as tensorsIn() does with its value.
void addOutputs(const jit::Value& value, const std::string& name, const Sites& sites,
                Listing& listing, int depth)
{
    constexpr int deepest = 8;
    constexpr size_t most = 10'000;
    const jit::Node& node = *value.node();
    const bool isOpened = depth < deepest && listing.outputs.size() < most;
    const bool isWholeList = node.kind() == c10::prim::ListConstruct && !node.inputs().empty();
    const bool isDict = node.kind() == c10::prim::DictConstruct || node.kind() == c10::aten::dict;
    if (isOpened && (node.kind() == c10::prim::TupleConstruct || isWholeList)) {
        const auto tuple = value.type()->cast<c10::TupleType>();
        const auto fields = tuple ? tuple->names() : std::nullopt;
        for (size_t i = 0; i < node.inputs().size(); ++i)
            addOutputs(*node.input(i), joinPath(name, fields ? fields->at(i) : ""), sites, listing,
                       depth + 1);
    } else if (isOpened && isDict && node.inputs().size() % 2 == 0) {
        const std::vector<const jit::Value*> entries = entriesOf(value);
        for (size_t i = 0; i < entries.size(); i += 2) {
            const auto key = jit::toIValue(entries[i]);
            addOutputs(*entries[i + 1], joinPath(name, key ? concat(*key) : ""), sites, listing,
                       depth + 1);
        }
    } else if (holdsTensors(value.type())) {
        listing.outputs.push_back(
            {name, sourcesOf({&value}, *value.owningGraph()->return_node(), sites)});
    }
}

} // namespace

void noteDataflow(const jit::Graph& graph, const Sites& sites, Listing& listing)
{
    for (const auto& [node, site] : sites) {
        listing.sites[site].sources = sourcesOf(node->inputs(), *node, sites);
        for (const jit::Use& use : node->output(0)->uses()) {
            const auto reader = sites.find(use.user);
            const bool asksForSizes = use.user->kind().is_aten() && use.offset == 0
                && !use.user->outputs().empty() && !holdsTensors(use.user->output(0)->type());
            if (reader != sites.end() || !asksForSizes)
                listing.sites[site].readers.push_back(reader == sites.end() ? 0 : reader->second);
        }
    }
    const jit::Node& end = *graph.return_node();
    listing.sites.front().sources = sourcesOf(end.inputs(), end, sites);
    for (const jit::Value* result : end.inputs())
        addOutputs(*result, {}, sites, listing, 0);
}

} // namespace moduscope::torchscript
