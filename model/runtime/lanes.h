#pragma once

#include "model/base/progress.h"

#include <functional>

namespace moduscope {

/// How many threads this one may compute on.
int availableThreads();

/// Calls `work` for the indices below `count` on `lanes` threads, and on this thread and in order
/// what it returns. The first exception from either stops the rest, and leaves here in its turn.
///
/// With several lanes, each computes on one thread alone. Cores that each have a batch of their
/// own never wait for each other, as they do after every operator when they share one.
void runInLanes(
    size_t count, int lanes, const std::stop_token& stop,
    const std::function<std::function<void()>(size_t index, const std::stop_token& stop)>& work);

} // namespace moduscope
