#pragma once

#include "model/formats/pt2/archive.h"

namespace moduscope::pt2 {

/// Writes the archive's graph with the network's tensors.
void write(const Archive& archive, const Network& network, const ExtraFiles& extraFiles,
           std::ostream& stream);

} // namespace moduscope::pt2
