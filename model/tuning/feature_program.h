#pragma once

#include "model/tuning/stages.h"

namespace moduscope {

/// The network with other outputs: for each cut, a float32 vector of features a sample, averaged
/// over its pixels or over the tokens that its mask lets through. See withGraph().
Network withFeaturesAsOutputs(const Network& network, const std::vector<Cut>& cuts);

} // namespace moduscope
