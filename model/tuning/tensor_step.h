#pragma once

#include "model/core/tensor.h"
#include "model/transforms/step.h"

#include <filesystem>

namespace moduscope {

/// Writes the tensors into a safetensors file, and returns the `set_tensors` step that reads them.
/// The file must last for as long as the step may be replayed or saved.
Step stepToSet(const NamedTensors& tensors, const std::filesystem::path& file);

} // namespace moduscope
