#pragma once

// Private to the engine.

#include "model/transforms/channels/coupling.h"

#include <set>
#include <unordered_set>

namespace moduscope {

/// The units to remove so that each layer whose weight is among `layers` loses up to `amount` of
/// its outputs, and keeps a multiple of `multiple`. Those whose weights are least go first.
std::unordered_set<Channel> chooseUnits(const Network& network, Coupling& coupling,
                                        const std::set<TensorId>& layers, double amount,
                                        int64_t multiple);

/// One weight for each set of layers whose outputs are coupled, and can be removed.
std::vector<TensorId> prunableWeights(Coupling& coupling);

} // namespace moduscope
