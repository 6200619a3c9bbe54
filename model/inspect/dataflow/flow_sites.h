#pragma once

#include "model/graph/listing.h"
#include "model/inspect/dataflow/site_shapes.h"

#include <optional>
#include <string>
#include <vector>

namespace moduscope {

/// A program's sites as the edited network has them, where the listing has them as the file did.
/// It refers to its arguments, which must outlive it.
class FlowSites {
public:
    FlowSites(const Network& network, const SiteShapes& shapes);

    SiteId count() const { return SiteId(m_sources.size()); }
    const Site& operator[](SiteId site) const { return m_listing.sites[site]; }
    /// The outline node of a call or a wrapped operator.
    std::optional<size_t> nodeOf(SiteId site) const { return m_nodes[site]; }
    /// The site itself if it has a node, else the innermost call around it that has.
    SiteId ownerOf(SiteId site) const;
    /// Like Site::sources, except that all of a bypassed module reads only what it passes on.
    const std::vector<SiteId>& sourcesOf(SiteId site) const { return m_sources[site]; }

    bool isBypassed(SiteId site) const;
    /// A call with no operator in it, such as a scripted Identity.
    bool isEmpty(SiteId site) const { return !m_hasOperators[site]; }
    bool isIdle(SiteId site) const { return !m_shapes.empty() && !m_shapes[site]; }
    /// The shapes of an operator's result. Empty where they are not known.
    std::string shapeOf(SiteId site) const;

private:
    void passOn(SiteId bypassed);

    const Network& m_network;
    const Listing& m_listing;
    const SiteShapes& m_shapes;
    std::vector<std::optional<size_t>> m_nodes;
    std::vector<std::vector<SiteId>> m_sources;
    std::vector<bool> m_hasOperators;
};

} // namespace moduscope
