#pragma once

#include "model/data/dataset.h"

namespace moduscope {

/// Dataset::readSamples(), but for a GPU the inputs are in pinned memory, and images are still
/// bytes. It takes none of the GPU's memory.
Batch readStaged(const Device& device, const Dataset& data, std::span<const int64_t> samples);

/// Makes the model's inputs of those, or of some of their rows. Images are normalised on the GPU.
/// Other inputs stay on the host, where they are checked before a run uploads them.
NamedTensors unstaged(const Device& device, const Dataset& data, NamedTensors staged);

/// Does both.
Batch readFor(const Device& device, const Dataset& data, std::span<const int64_t> samples);

} // namespace moduscope
