#pragma once

#include "model/formats/torchscript/archive.h"

namespace moduscope::torchscript {

/// Fills in the archive's Listing::inputs and argument templates from the schema of `forward`.
/// A container argument becomes one input for each tensor in it.
void describeArguments(Archive& archive);

/// The arguments of `forward`, after `self`. Tensors are copied, since a script may write to them.
std::vector<c10::IValue> makeArguments(const Archive& archive, const std::vector<Tensor>& inputs,
                                       at::Device device);

} // namespace moduscope::torchscript
