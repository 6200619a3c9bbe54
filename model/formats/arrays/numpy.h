#pragma once

#include "model/formats/arrays/tensor_file.h"

namespace moduscope {

bool looksLikeNpy(std::string_view start);

TensorFile openNpy(const std::filesystem::path& path);

/// Compressed arrays are inflated as they are read, never whole.
TensorFile openNpz(const std::filesystem::path& path);

} // namespace moduscope
