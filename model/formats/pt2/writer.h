#pragma once

#include "model/formats/pt2/archive.h"

namespace moduscope::pt2 {

/// Writes `model`, the archive's graph after any edits, with the network's tensors.
void write(const Archive& archive, Json model, const Network& network, const ExtraFiles& extraFiles,
           std::ostream& stream);

} // namespace moduscope::pt2
