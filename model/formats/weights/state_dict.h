#pragma once

#include "model/core/network.h"

#include <ostream>

namespace moduscope::weights {

/// What `state_dict()` would hold: every name of every persistent tensor, in the tree's order.
/// Quantised and sparse tensors become plain ones, with a warning.
NamedTensors stateDictOf(const Network& network, Strings& warnings);

/// Writes what torch.save would, with `annotations` as an attribute that PyTorch ignores.
/// Tied names share their storage.
void writeCheckpoint(const NamedTensors& tensors, const Origin& origin,
                     const std::string& annotations, std::ostream& stream,
                     const Progress& progress);

} // namespace moduscope::weights
