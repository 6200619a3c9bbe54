#pragma once

// Questions about JIT nodes and values, and small changes to them.

#include "model/formats/torchscript/archive.h"

#include <torch/csrc/jit/ir/ir.h>

namespace moduscope::torchscript {

/// Calls `visit` for every node, those in nested blocks included. It may destroy the node.
void forEachNode(jit::Block& block, const std::function<void(jit::Node&)>& visit);

bool holdsTensors(const c10::TypePtr& type);

/// Whether a node computes tensors, rather than sizes, control flow or containers.
bool isTensorOperator(const jit::Node& node);

/// The operator's name as a scripted or exported model has it. Tracing records every
/// convolution as `_convolution`.
std::string operatorName(const jit::Node& node);

/// The value that `value` is another name for, after any operators that work in place or may
/// return their input.
jit::Value* throughAliases(jit::Value* value);

/// torch.nn's fused transformer kernels skip the layers' submodules, and with them any tap or
/// edit. This finds the test that, made true, keeps a module of that class on the plain path.
bool guardsFusedKernel(const jit::Node& node, std::string_view qualifiedType);

/// Sets the flags of train mode that tracing made constant. Says whether one was changed.
bool setTrainingFlags(jit::Node& node, bool training);

/// Moves constant tensors to `device` and puts it in the place of every device named.
void retargetDevices(jit::Graph& graph, at::Device device);

/// What ir::letViewsCopy() and ir::trainRecurrentLayers() do for a flat graph.
void suitGpu(const std::shared_ptr<jit::Graph>& graph, bool withGradients);

/// Whether the graph writes to a parameter in place, as Embedding does for `max_norm`.
bool writesParameters(jit::Graph& graph);

} // namespace moduscope::torchscript
