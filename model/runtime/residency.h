#pragma once

// Private to the engine: this header includes Torch.

#include <ATen/core/Tensor.h>

// A network's tensors never change in place, so one copy of each on a GPU serves every run.

namespace moduscope {

/// The copy on the device, which must not be written to. It is made once, and lasts for as long as
/// the tensor does. Gradients find their way back to a tensor that requires them.
at::Tensor resident(const at::Tensor& tensor, at::Device device);

/// Frees the copies whose tensors are gone.
void releaseOrphans();
/// Frees those that no run is using, and returns whether there were any.
bool releaseIdleCopies();

} // namespace moduscope
