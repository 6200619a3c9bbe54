#pragma once

#include "model/formats/torchscript/archive.h"

namespace moduscope::torchscript {

// Both insert at the graph's insertion point. Tensors without axes stand for numbers in a trace,
// so they do not count as floating here.

/// `value` with its floating tensors converted, in tuples, lists and dicts too.
jit::Value* insertConversion(jit::Value* value, jit::Value* dtype);

/// The dtype of `tensor` if it is floating, and else `otherwise`.
jit::Value* insertFloatingType(jit::Value* tensor, jit::Value* otherwise);

/// Whether a value is read by such a conversion.
bool isConverted(const jit::Value& value);

} // namespace moduscope::torchscript
