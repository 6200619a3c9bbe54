#pragma once

#include "model/formats/export.h"

namespace moduscope {

bool isOnnxName(const std::filesystem::path& path);

/// Has PyTorch's exporter convert the edited model. The target is replaced only after ONNX Runtime
/// has given the model's outputs on the file's own example, or else on `sample`. Returns a sentence
/// on that check. Throws Error naming the target and the cause.
std::string exportOnnx(const Network& network, const std::filesystem::path& target,
                       NamedTensors sample, const Progress& progress);

} // namespace moduscope
