#pragma once

#include "model/tuning/probe.h"

namespace moduscope {

/// The deepest cut whose probe is within one standard error of the best one. See
/// docs/reference/probes-and-trials.md.
Suggestion suggestCut(const Network& network, const ProbeStudy& study);

} // namespace moduscope
