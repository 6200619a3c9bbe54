#pragma once

#include "model/formats/pt2/nodes.h"

#include <set>

namespace moduscope::pt2 {

/// Makes a graph do without some of its inputs, as if they held zeros.
void dropValues(Json& graph, std::set<std::string> zeros);

} // namespace moduscope::pt2
