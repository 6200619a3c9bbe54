#pragma once

#include "model/formats/pt2/schema.h"
#include "model/graph/listing.h"

namespace moduscope::pt2 {

/// Gives an operator's site the node's constant arguments and its source line.
void describeSite(const Json& node, Site& site);

} // namespace moduscope::pt2
