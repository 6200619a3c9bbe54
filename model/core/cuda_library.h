#pragma once

namespace moduscope {

/// Whether the LibTorch in use can run on a GPU, if the machine has one.
///
/// No symbol of its CUDA library is used: that registers its kernels on loading. It is loaded
/// before main(), if it is there and so is NVIDIA's driver. So one build serves LibTorch with CUDA
/// and without, and a machine without a GPU is spared half of the time and memory that a start
/// takes.
bool libTorchHasCuda();

} // namespace moduscope
