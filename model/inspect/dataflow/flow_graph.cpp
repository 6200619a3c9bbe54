#include "model/inspect/dataflow/flow_graph.h"

#include "model/graph/program.h"
#include "model/graph/traits.h"
#include "model/inspect/dataflow/flow_sites.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

namespace moduscope {
namespace {

using Kind = FlowGraph::Node::Kind;

constexpr size_t mostCalls = 300;
/// A layered layout gives an edge a node in every layer that it crosses, and its time follows
/// those.
constexpr size_t mostCrossedLayers = 2500;

/// Of a site and all inside it: the first family that any of its operators belongs to.
FlowGraph::Family familyOf(const Listing& listing, SiteId site)
{
    using Family = FlowGraph::Family;
    constexpr auto families = std::to_array<std::pair<Trait, Family>>({
        {Trait::Attention, Family::Attention},
        {Trait::Convolution, Family::Convolution},
        {Trait::Recurrent, Family::Linear},
        {Trait::MixesChannels, Family::Linear},
        {Trait::Embedding, Family::Embedding},
        {Trait::Normalisation, Family::Normalisation},
        {Trait::Activation, Family::Activation},
    });
    const std::vector<SiteId> operators =
        listing.sites[site].isCall() ? listing.operatorsOf(site) : std::vector{site};
    for (const auto& [trait, family] : families) {
        for (const SiteId inner : operators) {
            if (hasTrait(listing.currentOperator(inner), trait))
                return family;
        }
    }
    return Family::Other;
}

class GraphBuilder {
public:
    GraphBuilder(const Network& network, const FlowSites& sites, const FlowScope& scope,
                 bool showsReshapes, const std::set<std::string>& opened)
        : m_network(network)
        , m_nodes(network.outline().nodes())
        , m_sites(sites)
        , m_scope(network.outline().findNode(scope.path).value())
        , m_showsReshapes(showsReshapes)
        , m_opened(opened)
        , m_places(sites.count(), outside)
        , m_groups(sites.count())
        , m_graph{scope}
    {
    }

    FlowGraph build(size_t limit) &&
    {
        placeSites(limit);
        for (SiteId site = 1; site < m_sites.count(); ++site)
            connectReader(site);
        connectReader(0);
        return std::move(m_graph);
    }

private:
    /// A site's place is the index of the box that it is in, or one of these.
    static constexpr size_t outside = SIZE_MAX;
    static constexpr size_t hidden = SIZE_MAX - 1;
    static constexpr size_t leftOut = SIZE_MAX - 2;

    static bool isBox(size_t place) { return place < leftOut; }

    bool isCalledByScope(SiteId site) const
    {
        const std::vector<SiteId>& calls = m_nodes[m_scope].module->sites;
        if (m_scope == 0)
            return m_sites[site].caller == 0;
        if (!calls.empty())
            return m_sites[site].caller == calls.at(m_graph.scope.call);
        const auto node = m_sites.nodeOf(site);
        return node && *node > m_scope && *node < m_nodes[m_scope].end;
    }

    void placeSites(size_t limit)
    {
        for (SiteId site = 1; site < m_sites.count(); ++site) {
            size_t& place = m_places[site];
            place = m_places[m_sites[site].caller];
            m_groups[site] = m_groups[m_sites[site].caller];
            if ((place != outside && place != hidden) || m_sites.isEmpty(site)
                || (place == outside && !isCalledByScope(site)))
                continue;
            const auto node = m_sites.nodeOf(site);
            if (!node || (m_nodes[*node].module->kind == ModuleKind::Reshape && !m_showsReshapes)) {
                place = hidden;
            } else if (m_graph.nodes.size() == limit) {
                place = leftOut;
                ++m_graph.omitted;
            } else if (m_opened.contains(m_nodes[*node].path)
                       && hasFlowInside(m_network.outline(), *node) && !m_sites.isBypassed(site)) {
                place = hidden;
                m_graph.groups.push_back({m_nodes[*node].path, m_groups[site]});
                m_groups[site] = m_graph.groups.size() - 1;
            } else {
                place = addNode(Kind::Call, site);
                m_graph.nodes.back().group = m_groups[site];
                if (!hasFlowInside(m_network.outline(), *node))
                    m_graph.nodes.back().family = familyOf(m_network.program().listing(), site);
            }
        }
    }

    size_t addNode(Kind kind, SiteId site)
    {
        const SiteId owner = m_sites.ownerOf(site);
        const Outline::Node& node = m_nodes[m_sites.nodeOf(owner).value()];
        const std::vector<SiteId>& calls = node.module->sites;
        const auto call = std::ranges::find(calls, owner);
        m_graph.nodes.push_back({kind, node.path,
                                 call == calls.end() ? 0 : size_t(call - calls.begin()),
                                 calls.size(), kind == Kind::Call && m_sites.isBypassed(site),
                                 kind == Kind::Call && m_sites.isIdle(site)});
        return m_graph.nodes.size() - 1;
    }

    /// One input or output for each tensor, however many read it.
    size_t portFor(Kind kind, SiteId tensor, SiteId otherEnd)
    {
        const auto [port, isNew] = m_ports.try_emplace({kind, tensor});
        if (isNew)
            port->second = addNode(kind, beyondReshapes(otherEnd, kind));
        return port->second;
    }

    /// A port is named after something that the tree shows.
    SiteId beyondReshapes(SiteId site, Kind kind) const
    {
        while (!m_showsReshapes && hasTrait(m_sites[site].op, Trait::Reshape)) {
            const bool isInput = kind == Kind::Input;
            const std::vector<SiteId>& next =
                isInput ? m_sites.sourcesOf(site) : m_sites[site].readers;
            // Only onwards, as a loop can lead back.
            if (next.empty() || (isInput ? next.front() >= site : next.front() <= site))
                break;
            site = next.front();
        }
        return site;
    }

    void connectReader(SiteId reader)
    {
        const size_t place = m_places[reader];
        if (place == hidden || place == leftOut)
            return;
        for (const SiteId source : m_sites.sourcesOf(reader)) {
            if (m_places[source] == place)
                continue;
            for (const SiteId origin : originsOf(source)) {
                const size_t start = m_places[origin];
                if (start == leftOut || (isBox(start) && start == place))
                    continue;
                const size_t from = isBox(start) ? start : portFor(Kind::Input, origin, origin);
                const size_t to = isBox(place) ? place : portFor(Kind::Output, source, reader);
                addEdge(from, to, labelOf(origin, source));
            }
        }
    }

    /// The operators that a result comes from, looking through hidden ones.
    std::vector<SiteId> originsOf(SiteId source) const
    {
        std::vector<SiteId> origins;
        std::set<SiteId> seen; // a loop can lead back
        for (std::vector pending{source}; !pending.empty();) {
            const SiteId site = pending.back();
            pending.pop_back();
            if (!seen.insert(site).second)
                continue;
            const std::vector<SiteId>& sources = m_sites.sourcesOf(site);
            if (m_places[site] != hidden)
                origins.push_back(site);
            else
                pending.insert(pending.end(), sources.begin(), sources.end());
        }
        return origins;
    }

    std::string labelOf(SiteId origin, SiteId arriving) const
    {
        const std::string sent = m_sites.shapeOf(origin);
        std::string received = m_sites.shapeOf(arriving);
        if (sent == received || sent.empty())
            return received;
        return received.empty() ? sent : concat(sent, " → ", received);
    }

    void addEdge(size_t from, size_t to, std::string label)
    {
        const auto [index, isNew] = m_edges.try_emplace({from, to}, m_graph.edges.size());
        if (isNew)
            m_graph.edges.push_back({from, to});
        Strings& shapes = m_graph.edges[index->second].shapes;
        if (!label.empty() && std::ranges::count(shapes, label) == 0)
            shapes.push_back(std::move(label));
    }

    const Network& m_network;
    const std::vector<Outline::Node>& m_nodes;
    const FlowSites& m_sites;
    size_t m_scope;
    bool m_showsReshapes;
    const std::set<std::string>& m_opened;
    std::vector<size_t> m_places;
    /// By site, the innermost group that it is or lies in.
    std::vector<std::optional<size_t>> m_groups;
    FlowGraph m_graph;
    std::map<std::pair<Kind, SiteId>, size_t> m_ports;
    std::map<std::pair<size_t, size_t>, size_t> m_edges;
};

size_t crossedLayers(const FlowGraph& graph)
{
    std::vector<size_t> layers(graph.nodes.size());
    for (const FlowGraph::Edge& edge : graph.edges) // they are in the order of their readers
        layers[edge.to] = std::max(layers[edge.to], layers[edge.from] + 1);
    size_t crossed = 0;
    for (const FlowGraph::Edge& edge : graph.edges) {
        const auto [low, high] = std::minmax(layers[edge.from], layers[edge.to]);
        crossed += high - low;
    }
    return crossed;
}

} // namespace

FlowGraph flowGraph(const Network& network, const FlowScope& scope, const SiteShapes& shapes,
                    bool showsReshapes, const std::set<std::string>& opened)
{
    const FlowSites sites(network, shapes);
    for (size_t limit = mostCalls;; limit = limit * 9 / 10) {
        FlowGraph graph = GraphBuilder(network, sites, scope, showsReshapes, opened).build(limit);
        // Even with no call left, the edges through hidden reshapes remain.
        if (limit == 0 || crossedLayers(graph) <= mostCrossedLayers)
            return graph;
    }
}

} // namespace moduscope
