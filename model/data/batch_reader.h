#pragma once

#include "model/data/dataset.h"

namespace moduscope {

int64_t chooseBatchSize(const Dataset& data, const Device& device);

/// Says what was skipped. Throws Error if that is all `samples`.
void reportUnreadable(const Strings& unreadable, int64_t samples, Strings& warnings);

} // namespace moduscope
