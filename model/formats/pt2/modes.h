#pragma once

#include "model/formats/pt2/nodes.h"
#include "model/graph/rewrite.h"

namespace moduscope::pt2 {

/// Carries out Rewrite::modes. `weights` are the graph's weightValues().
void setModes(Json& graph, const Rewrite& rewrite, const Renames& weights, const Listing& listing);

} // namespace moduscope::pt2
