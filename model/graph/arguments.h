#pragma once

// Private to the engine: the values that operators take and give.

#include "model/core/tensor.h"

#include <ATen/core/function_schema.h>
#include <ATen/core/ivalue.h>

#include <functional>
#include <optional>

namespace moduscope {

/// The constant that an argument has in eval mode, if it is one that train mode switches.
/// `isGiven` says whether the call passes something other than None for an argument.
std::optional<c10::IValue> evalModeValue(const c10::FunctionSchema& schema, size_t argument,
                                         const std::function<bool(size_t)>& isGiven);

/// Throws Error for arguments of a recurrent operator whose sizes disagree. torch.nn checks them
/// in Python, which a recorded graph leaves out, and the kernels then write out of bounds.
void checkRecurrentSizes(std::string_view op, c10::ArrayRef<c10::IValue> arguments);

/// Throws Error unless it could be the recorded shape of an input. Examples are made in that shape,
/// and batches are padded to it.
void checkInputShape(const Shape& shape);

/// The tensors in a value, depth first, each named by the dict keys that lead to it.
NamedTensors tensorsIn(const c10::IValue& value);

/// Those of several values, without names.
std::vector<Tensor> tensorsAmong(c10::ArrayRef<c10::IValue> values);

/// The tuple that is a graph's input as tensors, undefined for those not given.
std::vector<Tensor> programInputsIn(const c10::IValue& tuple);

} // namespace moduscope
