#pragma once

#include "model/formats/pt2/plan.h"
#include "model/formats/pt2/schema.h"

namespace moduscope::pt2 {

/// Compiles a `graph_module` that listSites() has marked. Operators that LibTorch lacks end up
/// in Plan::obstacle; a malformed graph throws.
Plan compile(const Json& graphModule, const Listing& listing);

} // namespace moduscope::pt2
