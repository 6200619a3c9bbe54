#pragma once

#include "model/formats/pt2/nodes.h"
#include "model/graph/rewrite.h"

namespace moduscope::pt2 {

/// Gives some inputs of a graph new shapes, and all that is computed from them too: Python would
/// load stale ones without a word. Throws Error at a node that cannot take its new arguments.
void resizeValues(Json& graph, const std::map<std::string, Shape>& shapes, const Rewrite& rewrite,
                  const Listing& listing);

} // namespace moduscope::pt2
