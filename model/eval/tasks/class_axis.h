#pragma once

// Private to the engine: this header includes Torch.

#include <ATen/core/Tensor.h>

namespace moduscope {

/// The scores with their classes last, if they have one set for each of the labels. Otherwise it is
/// undefined.
at::Tensor classesLast(const at::Tensor& scores, const at::Tensor& labels);

} // namespace moduscope
