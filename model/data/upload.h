#pragma once

#include "model/data/dataset.h"

namespace moduscope {

/// Dataset::readSamples(), with the inputs on the device.
Batch readOnto(const Device& device, const Dataset& data, std::span<const int64_t> samples);

} // namespace moduscope
