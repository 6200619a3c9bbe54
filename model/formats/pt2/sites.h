#pragma once

#include "model/formats/pt2/schema.h"
#include "model/graph/listing.h"

namespace moduscope::pt2 {

/// Lists the module calls and tensor operators of a `graph_module`, and marks each node with
/// `siteKey` and `callKey`.
void listSites(Json& graphModule, Listing& listing);

} // namespace moduscope::pt2
