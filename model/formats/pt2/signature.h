#pragma once

#include "model/formats/pt2/archive.h"

namespace moduscope::pt2 {

/// The inputs that a caller must give, positional and keyword alike, with their stored examples.
/// Inputs that the export turned into constants are not among them.
std::vector<InputSpec> readInputs(const Archive& archive);

} // namespace moduscope::pt2
