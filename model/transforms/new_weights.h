#pragma once

#include "model/core/network.h"

namespace moduscope {

/// Brings a network's origin up to date once some tensors have got the values in a file. They take
/// along what that file says of them: what they were fitted to, and how their data was read.
void noteNewWeights(Network& network, const Strings& tensors, const Origin& file);

} // namespace moduscope
