#pragma once

#include "model/tuning/fine_tuning.h"
#include "model/tuning/stages.h"

namespace moduscope {

/// What training takes with everything before a cut frozen, and the rest trainable.
struct CutCost {
    int64_t trainableParameters = 0;
    int64_t gradientBytes = 0;
    int64_t optimiserBytes = 0;
    /// What autograd keeps of one batch for the backward pass, beside the weights.
    int64_t activationBytes = 0;
    /// Of one whole step: forward through all the model, backward, and the optimiser. 0 where
    /// nothing is trainable.
    double stepSeconds = 0;
    /// The batch would not fit into the free memory, so the time is scaled up from a smaller one.
    bool isTimeScaled = false;
};

/// Runs training steps on copies of the weights and the data's first samples, whose labels do not
/// matter. Of `options`, the optimiser, the batch size, dropout and `run` count.
CutCost measureCut(const Network& network, const Dataset& data, const Cut& cut,
                   const TuningOptions& options, const Progress& progress = {});

} // namespace moduscope
