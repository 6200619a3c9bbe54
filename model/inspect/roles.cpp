#include "model/inspect/roles.h"

#include "model/inspect/classifier.h"

#include <algorithm>
#include <climits>
#include <set>

namespace moduscope {
namespace {

bool mentions(std::string_view text, std::string_view part)
{
    return text.find(part) != std::string_view::npos;
}

/// A scale alone could also be a PReLU's slopes or a LayerScale, so the name has to agree.
bool looksLikeNormalisation(const Network& network, const Outline::Node& node)
{
    bool hasScale = false;
    bool hasShift = false;
    for (const Module::Slot& slot : node.module->tensors) {
        const TensorEntry& entry = network.tensor(slot.tensor);
        if (!entry.isParameter())
            continue;
        if (entry.value.shape().size() != 1)
            return false;
        hasScale =
            hasScale || slot.name == "weight" || slot.name == "gamma" || slot.name == "scale";
        hasShift = hasShift || slot.name == "bias" || slot.name == "beta";
    }
    const std::string name = lowercase(lastComponent(node.path));
    const bool isNamed = mentions(name, "norm") || name.starts_with("ln") || name.ends_with("_ln")
        || name.starts_with("bn") || name.starts_with("gn");
    return hasScale && (hasShift || isNamed);
}

} // namespace

std::optional<size_t> findTwinHead(const Network& network, size_t layer)
{
    const Outline& outline = network.outline();
    for (size_t node = layer; node != 0; node = outline.nodes()[node].parent) {
        const std::string& path = outline.nodes()[node].path;
        if (const std::string_view name = lastComponent(path);
            name == "head" || name == "head_dist")
            return outline.findNode(
                joinPath(parentPath(path), name == "head" ? "head_dist" : "head"));
    }
    return std::nullopt;
}

std::vector<size_t> findHead(const Network& network)
{
    static const std::set<std::string_view> containers = {
        "classifier", "classification_head", "cls", "fc", "head", "heads", "lm_head"};
    const std::optional<size_t> classifier = findClassifier(network);
    if (!classifier)
        return {};
    const auto& nodes = network.outline().nodes();
    const int64_t total = network.countParameters().total;
    size_t head = *classifier;
    for (size_t above = nodes[head].parent; above != 0; above = nodes[above].parent) {
        if (containers.contains(lastComponent(nodes[above].path))
            && network.countParameters(above).total < total)
            head = above;
    }
    std::vector<size_t> parts = {head};
    const auto before =
        network.outline().findNode(joinPath(parentPath(nodes[head].path), "pre_classifier"));
    for (const std::optional<size_t>& companion : {before, findTwinHead(network, head)}) {
        if (companion && network.countParameters(*companion).total > 0)
            parts.push_back(*companion);
    }
    std::ranges::sort(parts);
    return parts;
}

bool isNormalisation(const Network& network, const Outline::Node& node)
{
    const Module& module = *node.module;
    if (std::ranges::any_of(module.tensors, isStatistic, &Module::Slot::name))
        return true;
    if (module.qualifiedType.empty())
        return looksLikeNormalisation(network, node);
    const std::string_view type = module.type();
    return mentions(type, "Norm") && !mentions(type, "Linear") && !mentions(type, "Conv2d");
}

bool isBias(const Network& network, const Outline::TensorName& name)
{
    // Tables of position biases have more axes.
    const TensorEntry& entry = network.tensor(name.tensor);
    const std::string_view own = lastComponent(name.name);
    return entry.isParameter()
        && (own == "bias" || (mentions(own, "bias") && entry.value.shape().size() == 1));
}

std::vector<bool> nodesBefore(const Network& network, size_t node)
{
    constexpr SiteId never = INT_MAX;
    const auto& nodes = network.outline().nodes();
    std::vector<SiteId> starts(nodes.size(), never);
    for (size_t at = nodes.size(); at-- > 0;) {
        for (const SiteId site : nodes[at].module->sites)
            starts[at] = std::min(starts[at], site);
        starts[nodes[at].parent] = std::min(starts[nodes[at].parent], starts[at]);
    }
    const auto contains = [&](size_t outer, size_t inner) {
        return outer <= inner && inner < nodes[outer].end;
    };
    // A module that is never called, as the projection of an attention, runs as part of its parent.
    size_t called = node;
    while (called != 0 && starts[called] == never)
        called = nodes[called].parent;

    std::vector<bool> isBefore(nodes.size());
    for (size_t at = 0; at < nodes.size(); ++at) {
        const size_t parent = nodes[at].parent;
        if (contains(node, at))
            continue;
        if (contains(at, node))
            isBefore[at] = true;
        else if (starts[at] != never && !contains(called, at))
            isBefore[at] = starts[at] < starts[called];
        else
            isBefore[at] = contains(parent, node) ? at < node : bool(isBefore[parent]);
    }
    return isBefore;
}

} // namespace moduscope
