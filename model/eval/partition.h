#pragma once

#include "model/eval/evaluate.h"

namespace moduscope {

/// What was counted on a stretch of the samples, which may be nothing at all.
struct PartitionResult {
    /// Without the matrix and what else needs all predictions, which are in no order yet.
    Evaluation counts;
    /// 0 if no batch ran.
    int64_t classes = 0;
    /// How many of the things judged have scores that hold NaN or infinity.
    int64_t broken = 0;
    /// Null if they are not kept.
    std::shared_ptr<ScoreTable> scores;
    /// From the model's run. They follow those about the scores and the data.
    Strings runWarnings;
    /// The model is a regression, whose classes are those of the data.
    bool takesAnyClasses = false;
    /// This process has run the model on the CPU instead of its GPU.
    bool hasFallenBack = false;

    /// Adds the stretch that follows this one. Throws Error if the two do not go together.
    void append(PartitionResult next);

    /// For another process of the same build.
    std::string toBytes() const;
    /// Throws Error if they are incomplete.
    static PartitionResult fromBytes(std::string_view bytes);
};

struct TrainedOn {
    int64_t count = 0;
    /// They run all the same, as that was asked for or there are no others.
    bool areIncluded = false;
};

// The three parts of evaluateWith(). Partitions may be joined before the last.

/// Takes the samples that the model was fitted to out of `options.samples`, and returns how many
/// there are.
TrainedOn holdOutTrainedOn(const Network& network, const Dataset& data, EvaluationOptions& options,
                           const Progress& progress);
PartitionResult evaluatePartition(const Network& network, const Dataset& data,
                                  const EvaluationOptions& options, const Progress& progress);
/// Throws Error if nothing counts, or the order of the classes is in doubt.
Evaluation conclude(PartitionResult partition, const Dataset& data,
                    const EvaluationOptions& options, const TrainedOn& trainedOn);

} // namespace moduscope
