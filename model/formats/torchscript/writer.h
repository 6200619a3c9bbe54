#pragma once

#include "model/formats/torchscript/archive.h"

namespace moduscope::torchscript {

/// Saves the archive's module with the network's tensors.
void write(const Archive& archive, const Network& network, const ExtraFiles& extraFiles,
           std::ostream& stream);

} // namespace moduscope::torchscript
