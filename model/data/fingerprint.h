#pragma once

#include "model/data/dataset.h"

namespace moduscope {

/// See model/inspect/fingerprint.h. It is made
/// of where 64 samples come from, of the contents of all, and of which of them share a label.
std::string fingerprintOf(const Dataset& data, const Progress& progress = {});

} // namespace moduscope
