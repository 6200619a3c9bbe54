#pragma once

// Private to the engine: this header includes Torch.

#include "model/runtime/passes/registry.h"

namespace moduscope::ir {

// Each pass only rewrites the graph. registry.cpp says which run for each use, and in what order.

/// Throws UnsupportedGraph if a node has an obstacle.
void refuseObstacles(Graph& graph, const Target& target);
/// Fills in Value::aliasGroup.
void findAliasGroups(Graph& graph, const Target& target);
/// Drops what does nothing in eval mode, and makes in-place operators give new values wherever
/// nothing else can see the change.
void makeFunctional(Graph& graph, const Target& target);
/// Puts copies before whatever changes a constant or an input.
void protectConstants(Graph& graph, const Target& target);

/// Replaces the constants by their copies on the device. Those that only stand for numbers stay.
void uploadConstants(Graph& graph, const Target& target);

/// Adds nodes that do so instead, which leaves the constants' keys as they are.
void uploadConstantsLater(Graph& graph, const Target& target);

/// A view that was recorded for one layout may be impossible for another: a GPU's attention, and
/// the optimised convolutions, lay their results out otherwise. So it may copy, unless something
/// writes to it.
void letViewsCopy(Graph& graph, const Target& target);

/// cuDNN gives a recurrent layer's gradients only in train mode, so on a GPU such a layer in eval
/// mode runs in train mode without dropout.
void trainRecurrentLayers(Graph& graph, const Target& target);

/// Fills in Value::isFixed and Value::key.
void assignKeys(Graph& graph, const Target& target);
/// A classifier that reads only its first token needs the others no further than its last
/// attention.
void keepFirstToken(Graph& graph, const Target& target);
/// Gives convolutions and linear layers prepared weights, and joins what follows them.
void fuseLayers(Graph& graph, const Target& target);
/// On the CPU, gives integer kernels to the fused layers whose weights the `int8` step has stored.
/// Where their inputs are rounded too, bytes pass from one to the next.
void useInt8Kernels(Graph& graph, const Target& target);
/// Makes one node of a convolution and the grouped one that alone reads it, as in MobileNets.
void joinExpansions(Graph& graph, const Target& target);
/// See inFloat32WhereSlow().
void widenSlowProducts(Graph& graph, const Target& target);
/// Lets pointwise operators overwrite an input that nothing else holds.
void reuseMemory(Graph& graph, const Target& target);
/// A graph that was decomposed in train mode returns BatchNorm's new statistics. This makes it
/// write them too.
void writeStatisticsBack(Graph& graph, const Target& target);

} // namespace moduscope::ir
