#pragma once

#include "model/data/boxes/boxed_images.h"
#include "model/eval/findings.h"
#include "model/inspect/detector.h"

namespace moduscope {

/// Throws Error, with their shapes, if the outputs are no detector's.
DetectorOutputs requireDetector(const Network& network, const BoxedImages& data,
                                const NamedTensors& outputs);

/// Adds the objects of a batch, and those that the model has found there.
void addFindings(const Network& network, const BoxedImages& data,
                 const std::vector<int64_t>& samples, const NamedTensors& outputs,
                 Findings& findings);

} // namespace moduscope
