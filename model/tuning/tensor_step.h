#pragma once

#include "model/data/dataset.h"
#include "model/transforms/step.h"

namespace moduscope {

/// Tensors that a trial or a probe has fitted, with what they must remember of it.
struct FittedTensors {
    FittedTensors() = default;
    /// It reads all the samples, to be able to tell them again.
    FittedTensors(NamedTensors fitted, const Dataset& data, const std::vector<int64_t>& training,
                  const Progress& progress);

    NamedTensors values;
    /// Just its class names, its preprocessing and its fit.
    Origin origin;
};

/// Writes the tensors into `file`, and returns the `set_tensors` step that reads them from there.
Step stepToSet(const FittedTensors& tensors, const std::filesystem::path& file);

} // namespace moduscope
