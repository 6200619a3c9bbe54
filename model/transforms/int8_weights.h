#pragma once

#include "model/core/selector.h"

namespace moduscope {

/// The buffer that an int8 weight is multiplied with. It has one value for each output channel.
std::string scaleNameOf(const std::string& weight);

/// The names of the weights that the `int8` step has stored.
Strings int8WeightsOf(const Network& network);

// Both throw Error where a step comes too late, as it would pass over such weights or mistake
// their integers for the weights themselves.
void requireFloatWeights(const Network& network, const Selection& selection);
void requireScalesToFit(const Network& before, const Network& after, const std::string& op);

} // namespace moduscope
