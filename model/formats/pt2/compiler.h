#pragma once

#include "model/formats/pt2/plan.h"
#include "model/formats/pt2/schema.h"

namespace moduscope::pt2 {

/// Compiles a `graph_module` that listSites() has marked. Operators that LibTorch lacks end up
/// in Plan::obstacle; a malformed graph throws.
Plan compile(const Json& graphModule, const Listing& listing, bool followsModeSteps = false);

/// Just the main block of a graph without marks, for running a few nodes by themselves.
Plan compileFragment(const Json& graph);

} // namespace moduscope::pt2
