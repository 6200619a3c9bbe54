#pragma once

#include "model/data/tensor_file.h"

namespace moduscope {

bool looksLikeSafetensors(std::string_view start);

TensorFile openSafetensors(const std::filesystem::path& path);

void writeSafetensors(const NamedTensors& tensors, std::ostream& stream);

} // namespace moduscope
