#pragma once

#include "model/data/dataset.h"

namespace moduscope {

// Short texts that tell whether something is still what it was. They read samples, and so take
// moments at any size.

/// Of every tensor's name, type and shape, and up to 16 kB of its values. Empty if a file that the
/// values are mapped from has changed.
std::string fingerprintOf(const Network& network);

/// Of the number of samples, and where 64 of them come from.
std::string fingerprintOf(const Dataset& data);

} // namespace moduscope
