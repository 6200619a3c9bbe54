#pragma once

#include "model/tuning/fine_tuning.h"

namespace moduscope {

struct TrainingSetup {
    int64_t batchSize = 8;
    /// In tokens, for a model that takes text of any length.
    int64_t length = 512;
    /// Those of 16 bits are mixed precision: the weights keep their dtype.
    Precision precision = Precision::Full;
    OptimiserKind optimiser = OptimiserKind::AdamW;

    bool operator==(const TrainingSetup&) const = default;
};

/// The bytes of one training step in PyTorch, with what is trainable now.
struct MemoryEstimate {
    int64_t weights = 0;
    int64_t gradients = 0;
    int64_t optimiser = 0;
    /// What autograd keeps of a batch, the loss included. Nothing if the model cannot run.
    std::optional<int64_t> activations;
    /// The two gradients of the scores' size with which the backward pass starts.
    int64_t scores = 0;
    /// The length that counted, if one did.
    std::optional<int64_t> length;

    /// Each with its title.
    std::vector<std::pair<std::string, int64_t>> parts() const;
    /// "for 8 samples of 512 tokens".
    std::string scope(const TrainingSetup& setup) const;
    int64_t total() const
    {
        return weights + gradients + optimiser + activations.value_or(0) + scores;
    }
};

/// Runs a few tiny batches on the CPU, and scales what autograd keeps of them: that is linear in
/// the batch size, and at most quadratic in the length. Adapters count as PEFT's do.
MemoryEstimate estimateTraining(const Network& network, const TrainingSetup& setup,
                                const Progress& progress = {});

} // namespace moduscope
