#pragma once

#include "model/core/device.h"
#include "model/core/network.h"

namespace moduscope {

bool isOutOfMemory(const std::exception& exception);

/// Calls `job` with the options. If it fails on a device that may fall back, it is called again for
/// the CPU, and a warning says why. The options that it gets never fall back themselves.
///
/// `isOfDevice`, if it is set, says whether the device may be to blame. A question never is.
void runWithFallback(const Network& network, RunOptions options, Strings& warnings,
                     const std::function<void(const RunOptions&)>& job,
                     const std::function<bool(const Error&)>& isOfDevice = {});

} // namespace moduscope
