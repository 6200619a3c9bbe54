#pragma once

#include "model/formats/torchscript/archive.h"
#include "model/graph/graph.h"

namespace moduscope::torchscript {

/// See Program::lower().
void lower(const std::shared_ptr<const Archive>& archive, const Network& network,
           const RunOptions& options, ir::Graph& graph);

} // namespace moduscope::torchscript
