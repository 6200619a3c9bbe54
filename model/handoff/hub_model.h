#pragma once

#include "model/base/atomic_folder.h"
#include "model/core/network.h"

namespace moduscope {

/// Writes and commits what `from_pretrained` loads: the weights with any adapters merged, the
/// configuration and the tokenizer. Since those cannot say what is frozen, a plan for that goes
/// with them. Throws Error for a model that has no such configuration, or no longer fits it.
void writeHubModel(const Network& original, const Network& edited, AtomicFolder& folder,
                   int64_t shardBytes, const Progress& progress);

} // namespace moduscope
