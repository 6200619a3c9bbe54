#pragma once

// Private to the engine: this header includes Torch.

#include <ATen/core/Tensor.h>

namespace moduscope {

/// Rounds each weight up or down, so that the errors of each output cancel: first within each
/// kernel, as neighbouring pixels are alike, and then for the mean input. Rounding to the nearest
/// instead shifts the outputs, and those shifts add up from layer to layer. Whole numbers stay.
///
/// `weight` is [outputs, inputs of a group, the kernel's sizes]. `meanInput` has a value for each
/// input channel.
at::Tensor roundedInBalance(const at::Tensor& weight, const at::Tensor& meanInput);

} // namespace moduscope
