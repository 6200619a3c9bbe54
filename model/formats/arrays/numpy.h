#pragma once

#include "model/formats/arrays/tensor_file.h"

namespace moduscope {

bool looksLikeNpy(std::string_view start);

/// "f4" as "float32". Empty for text, objects and records.
std::string numpyTypeName(std::string_view code);

TensorFile openNpy(const std::filesystem::path& path);

/// Compressed arrays are inflated as they are read, never whole.
TensorFile openNpz(const std::filesystem::path& path);

} // namespace moduscope
