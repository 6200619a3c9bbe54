#pragma once

#include "model/formats/pt2/schema.h"
#include "model/program/graph_edit.h"
#include "model/program/listing.h"

#include <map>

namespace moduscope::pt2 {

using Edits = std::map<SiteId, GraphEdit>;

/// Rewrites a graph that listSites() has marked. The new nodes are marked too.
void applyEdits(Json& graph, const Edits& edits, const Listing& listing);

} // namespace moduscope::pt2
