#pragma once

#include "model/formats/pt2/archive.h"
#include "model/formats/pt2/plan.h"
#include "model/graph/graph.h"

namespace moduscope::pt2 {

/// See Program::lower().
void lower(const Archive& archive, const Plan& plan, const Network& network, at::Device device,
           ir::Graph& graph);

} // namespace moduscope::pt2
