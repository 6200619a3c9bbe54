#pragma once

#include "model/formats/pt2/archive.h"
#include "model/graph/graph.h"

namespace moduscope::pt2 {

/// What compiling has found out.
struct Findings {
    /// See Listing.
    bool recordedInTraining = false;
    std::string obstacle;
};

/// Compiles the archive's graph without any tensors, and drops the result. Throws Error for a
/// malformed one.
Findings examine(const Archive& archive);

/// See Program::lower(). The archive must have no obstacle.
ir::Graph compile(const Archive& archive, const Network& network, const GraphRequest& request);

/// For running a few nodes by themselves. They must have no sites.
ir::Graph compileFragment(const Json& graph, at::Device device);

} // namespace moduscope::pt2
