#pragma once

#include "model/formats/torchscript/archive.h"

namespace moduscope::torchscript {

/// Makes a graph do without the tensor that a GetAttr node reads, as if it held zeros. New nodes go
/// to the insertion point. `old` is what the attribute held.
void dropTensor(jit::Node& attribute, const at::Tensor& old, bool ownerIsGone);

} // namespace moduscope::torchscript
