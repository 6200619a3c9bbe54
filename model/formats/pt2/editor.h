#pragma once

#include "model/formats/pt2/nodes.h"
#include "model/graph/rewrite.h"

namespace moduscope::pt2 {

/// Carries out Rewrite::edits on a graph that listSites() has marked. The new nodes are marked too.
/// `weights` are the graph's weightValues().
void replaceSites(Json& graph, const Rewrite& rewrite, const Renames& weights,
                  const Listing& listing);

/// Carries out Rewrite::adapted and Rewrite::biases.
void replaceWeights(Json& graph, const Rewrite& rewrite, const Renames& weights,
                    const Listing& listing);

/// Carries out Rewrite::operands.
void replaceOperands(Json& graph, const Rewrite& rewrite);

} // namespace moduscope::pt2
