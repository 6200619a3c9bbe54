#pragma once

#include "model/fast/graph.h"
#include "model/formats/pt2/archive.h"
#include "model/formats/pt2/plan.h"

namespace moduscope::pt2 {

/// See Program::lower().
void lower(const Archive& archive, const Plan& plan, const Network& network, at::Device device,
           fast::Graph& graph);

} // namespace moduscope::pt2
