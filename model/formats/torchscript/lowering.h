#pragma once

#include "model/formats/torchscript/archive.h"
#include "model/graph/graph.h"

namespace moduscope::torchscript {

/// The forward pass with a node for each operator. Throws ir::UnsupportedGraph for a script that
/// needs its objects as it runs, or has a loop over tensors.
ir::Graph lowerFlat(const std::shared_ptr<const Archive>& archive, const Network& network,
                    const RunOptions& options, const std::vector<bool>& taps);

} // namespace moduscope::torchscript
