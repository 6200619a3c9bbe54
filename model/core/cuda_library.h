#pragma once

#include <filesystem>

namespace moduscope {

/// Where the LibTorch in use was loaded from.
std::filesystem::path libTorchFolder();

/// Loads LibTorch's CUDA library, if it is there and NVIDIA's driver has a GPU for it. Returns
/// whether this LibTorch could run on a GPU, if the machine had one.
///
/// No symbol of that library is used: it registers its kernels on loading. So one build serves
/// LibTorch with CUDA and without, and a start without it takes half the time and memory. LibTorch
/// looks for it only once, so opening a model and listing the devices both call this first.
bool loadCuda();

/// For a program that will use no GPU. It must be called before loadCuda() is.
void forgoCuda();

} // namespace moduscope
