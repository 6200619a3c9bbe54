#pragma once

#include "model/formats/torchscript/archive.h"

namespace moduscope::torchscript {

/// Saves the archive's module with the network's tensors and the edits. Instances share their
/// classes, so each edited instance, and each of its ancestors, gets a class of its own.
void write(const Archive& archive, const Edits& edits, const Network& network,
           const ExtraFiles& extraFiles, std::ostream& stream);

} // namespace moduscope::torchscript
