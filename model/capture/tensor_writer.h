#pragma once

#include "model/base/progress.h"
#include "model/base/text.h"
#include "model/core/tensor.h"

#include <filesystem>

namespace moduscope {

/// Writes one tensor to a path that ends in `.npy`, or any number as safetensors to any other.
/// Returns warnings: a type that NumPy lacks, such as bfloat16, is written as float32.
Strings saveTensors(const NamedTensors& tensors, const std::filesystem::path& path,
                    const Progress& progress = {});

} // namespace moduscope
