#pragma once

#include "model/data/dataset.h"

namespace moduscope {

/// Dataset::readSamples(), with the inputs on the device and ready for its default stream. The
/// copies run beside whatever that stream is computing, and only the calling thread waits for them.
Batch readOnto(const Device& device, const Dataset& data, std::span<const int64_t> samples);

/// What readOnto() does for every device but the CPU. It works there too, only more slowly.
Batch readStaged(const Device& device, const Dataset& data, std::span<const int64_t> samples);

} // namespace moduscope
