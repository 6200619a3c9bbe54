#pragma once

#include "model/fast/graph.h"
#include "model/formats/torchscript/archive.h"

namespace moduscope::torchscript {

/// See Program::lower().
void lower(const std::shared_ptr<const Archive>& archive, const Network& network,
           const RunOptions& options, fast::Graph& graph);

} // namespace moduscope::torchscript
