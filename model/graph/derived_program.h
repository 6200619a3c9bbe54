#pragma once

// Private to the engine: this header includes Torch.

#include "model/core/network.h"
#include "model/graph/graph.h"
#include "model/graph/program.h"

namespace moduscope {

/// The network with another forward pass, such as a part of its own, which so gets the optimised
/// graph and all that checks it. The result can be run, but not edited or saved.
Network withGraph(const Network& network, std::function<ir::Graph(const GraphRequest&)> lower);

} // namespace moduscope
