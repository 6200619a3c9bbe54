#include "model/inspect/dataflow/flow_scope.h"

#include "model/graph/program.h"

#include <algorithm>

namespace moduscope {

bool hasFlowInside(const Outline& outline, size_t node)
{
    const auto& nodes = outline.nodes();
    for (size_t inner = node + 1; inner < nodes[node].end; ++inner) {
        const Module& module = *nodes[inner].module;
        if (!module.sites.empty() && module.kind != ModuleKind::Reshape)
            return true;
    }
    return false;
}

FlowScope scopeAround(const Network& network, const FlowScope& inner)
{
    const Outline& outline = network.outline();
    const auto node = outline.findNode(inner.path);
    if (!node || *node == 0)
        return {};
    const Outline::Node& parent = outline.nodes()[outline.nodes()[*node].parent];
    const std::vector<SiteId>& own = outline.nodes()[*node].module->sites;
    if (inner.call >= own.size())
        return {parent.path};

    // The caller is the parent, unless that is a container or another module reaches in.
    const std::vector<Site>& sites = network.program().listing().sites;
    const SiteId caller = sites[own[inner.call]].caller;
    if (const auto found = outline.findNode(sites[caller].path)) {
        const std::vector<SiteId>& calls = outline.nodes()[*found].module->sites;
        if (const auto call = std::ranges::find(calls, caller); call != calls.end())
            return {sites[caller].path, size_t(call - calls.begin())};
    }
    return {parent.path};
}

FlowScope scopeShowing(const Network& network, FlowScope wanted)
{
    const Outline& outline = network.outline();
    while (!wanted.path.empty()) {
        const auto node = outline.findNode(wanted.path);
        if (!node) {
            wanted = {std::string(parentPath(wanted.path))};
        } else if (!hasFlowInside(outline, *node)) {
            const FlowScope around = scopeAround(network, wanted);
            const auto outer = outline.findNode(around.path);
            if (outer && hasFlowInside(outline, *outer))
                return around;
            wanted = {outline.nodes()[outline.nodes()[*node].parent].path};
        } else {
            if (wanted.call >= outline.nodes()[*node].module->sites.size())
                wanted.call = 0;
            return wanted;
        }
    }
    return {};
}

} // namespace moduscope
