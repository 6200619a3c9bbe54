#pragma once

#include "model/formats/pt2/nodes.h"
#include "model/graph/rewrite.h"

namespace moduscope::pt2 {

/// Carries out Rewrite::cast. `weights` are the graph's weightValues(); with `constants` they are
/// the inputs that do not come from the caller.
void castGraph(Json& graph, const Rewrite& rewrite, const Renames& weights,
               const std::set<std::string>& constants, const Listing& listing);

} // namespace moduscope::pt2
