#pragma once

#include "model/formats/pt2/nodes.h"

namespace moduscope::pt2 {

/// Fills in Site::sources from a `graph_module` that listSites() has marked.
void noteSources(const Json& graphModule, Listing& listing);

} // namespace moduscope::pt2
