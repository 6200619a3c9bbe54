#pragma once

#include "model/formats/arrays/tensor_file.h"

namespace moduscope {

/// Whether torch.save wrote it.
bool looksLikeTorchFile(const std::filesystem::path& path);

/// A tensor, or a dict or tuple of tensors. The file is mapped, and none of its code runs.
TensorFile openTorchFile(const std::filesystem::path& path);

/// Whether it is a file from torch.save with labelled samples rather than weights. Never throws.
bool holdsSavedSamples(const std::filesystem::path& path);

} // namespace moduscope
