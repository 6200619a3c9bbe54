#pragma once

#include "model/formats/pt2/plan.h"

namespace moduscope::pt2 {

/// Fills in where module calls start and end, what they take and return, when values can be freed,
/// and which of the graph's inputs it writes to.
void analyseDataflow(Plan& plan, const Listing& listing);

} // namespace moduscope::pt2
