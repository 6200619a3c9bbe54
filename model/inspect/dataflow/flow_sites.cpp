#include "model/inspect/dataflow/flow_sites.h"

#include "model/graph/program.h"

#include <algorithm>

namespace moduscope {

FlowSites::FlowSites(const Network& network, const SiteShapes& shapes)
    : m_network(network)
    , m_listing(network.program().listing())
    , m_shapes(shapes)
    , m_nodes(m_listing.sites.size())
    , m_hasOperators(m_listing.sites.size())
{
    const auto& nodes = network.outline().nodes();
    for (size_t node = 0; node < nodes.size(); ++node) {
        for (const SiteId site : nodes[node].module->sites) {
            // A module under two names goes by the one that the program calls.
            if (!m_nodes[site] || nodes[node].path == m_listing.sites[site].path)
                m_nodes[site] = node;
        }
    }
    m_nodes.front() = 0;
    for (const Site& site : m_listing.sites)
        m_sources.push_back(site.sources);
    for (SiteId site = count() - 1; site > 0; --site) {
        if (!m_listing.sites[site].isCall() || m_hasOperators[site]) {
            m_hasOperators[site] = true;
            m_hasOperators[m_listing.sites[site].caller] = true;
        }
    }
    for (SiteId site = 1; site < count(); ++site) {
        if (isBypassed(site))
            passOn(site);
    }
}

SiteId FlowSites::ownerOf(SiteId site) const
{
    while (!m_nodes[site])
        site = m_listing.sites[site].caller;
    return site;
}

bool FlowSites::isBypassed(SiteId site) const
{
    const std::optional<size_t> node = m_nodes[site];
    if (!node || isEmpty(site))
        return false;
    const Module& module = *m_network.outline().nodes()[*node].module;
    return module.isWrapper() ? module.op == "alias" && m_listing.sites[site].op != "alias"
                              : module.qualifiedType == "torch.nn.modules.linear.Identity";
}

std::string FlowSites::shapeOf(SiteId site) const
{
    if (m_shapes.empty())
        return {};
    // The operators of a replaced module are gone, and its call gives their result.
    const auto& given = m_shapes[site] || m_nodes[site] ? m_shapes[site] : m_shapes[ownerOf(site)];
    if (!given || given->empty())
        return {};
    if (std::ranges::count(*given, given->front()) == std::ssize(*given))
        return shapeText(given->front());
    // No listing says which of the model's inputs an operator reads.
    return site == 0 ? std::string() : shapesText(*given);
}

void FlowSites::passOn(SiteId bypassed)
{
    const std::vector<SiteId> operators = m_listing.sites[bypassed].isCall()
        ? m_listing.operatorsOf(bypassed)
        : std::vector{bypassed};
    std::vector<SiteId> inputs;
    for (const SiteId site : operators) {
        for (const SiteId source : m_sources[site]) {
            if (!m_listing.isWithin(source, bypassed))
                inputs.push_back(source);
        }
    }
    // As the step chooses: the first input that has the shape of the output.
    const auto fitting = std::ranges::find(inputs, shapeOf(bypassed),
                                           [this](SiteId input) { return shapeOf(input); });
    if (!inputs.empty())
        inputs = {fitting == inputs.end() ? inputs.front() : *fitting};
    for (const SiteId site : operators)
        m_sources[site] = inputs;
}

} // namespace moduscope
