#pragma once

#include "model/core/network.h"

namespace moduscope {

// Short texts that tell whether something is still what it was. Each has parts, set apart by
// colons. Projects of version 1 have only the first.

/// Of a few kilobytes of each tensor, of all their values unless those are over 2 GB, and of the
/// graph. Empty if a file that the values are mapped from has changed.
std::string fingerprintOf(const Network& network);

/// Whether all the parts that a stored fingerprint has are those of the present one.
bool fingerprintsAgree(const std::string& stored, const std::string& present);
/// Likewise for those about a network's tensors, as an export may renumber its graph.
bool tensorsAgree(const std::string& stored, const std::string& present);

} // namespace moduscope
