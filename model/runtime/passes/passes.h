#pragma once

#include "model/core/device.h"
#include "model/graph/graph.h"

namespace moduscope::ir {

/// What the kernels of a plan are made for.
struct Target {
    at::Device device = at::kCPU;
    /// What convolutions and linear layers compute in, if not their own type.
    std::optional<at::ScalarType> reduced;
    /// Whether there is room for a second, packed copy of the weights.
    bool packsWeights = true;
};

/// Fills in Value::group.
void findGroups(Graph& graph);

// The passes, in the order in which they run.

/// Drops what does nothing in eval mode, and makes in-place operators give new values wherever
/// nothing else can see the change. Fills in Value::group for the rest.
void makeFunctional(Graph& graph);
/// Puts copies before whatever changes a constant or the input, and moves constants to the device.
void protectConstants(Graph& graph, at::Device device);
/// Fills in Value::isFixed and Value::key.
void assignKeys(Graph& graph);
/// A classifier that reads only its first token needs the others no further than its last
/// attention.
void keepFirstToken(Graph& graph);
/// Gives convolutions and linear layers prepared weights, and joins what follows them.
void fuseLayers(Graph& graph, const Target& target);
/// Lets pointwise operators overwrite an input that nothing else holds.
void reuseMemory(Graph& graph);

} // namespace moduscope::ir
