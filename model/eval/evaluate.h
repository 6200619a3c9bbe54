#pragma once

#include "model/data/dataset.h"
#include "model/eval/engine/cache.h"
#include "model/eval/evaluation.h"

namespace moduscope {

struct EvaluationOptions {
    RunOptions run;
    /// 0 chooses.
    int64_t batchSize = 0;
    /// For curves. Many of them go to a temporary file.
    bool keepsScores = false;
    /// A run that is cancelled after its first batch returns what it has, instead of throwing.
    bool keepsPartial = false;
    /// Runs the program as it is and in the data's order, instead of the optimised graph.
    bool isExact = false;
    /// May be null.
    std::shared_ptr<EvaluationCache> cache;
    /// Off for a one-off run, as in a sweep, whose values should not take the place of those that
    /// are kept.
    bool addsToCache = true;
    /// Stops where the data's order of classes is in doubt; see requireClassOrder(). Off once the
    /// data has passed with the model from which this one is derived. An untrained head takes any
    /// order.
    bool checksClassOrder = true;
    /// Also runs the samples that a trial or a probe has fitted the model's weights to.
    bool includesTrainedOn = false;
    /// For tags and boxes.
    Thresholds thresholds;

    /// One of `count` equal stretches of the samples.
    struct Partition {
        int64_t index = 0;
        int64_t count = 1;
    };
    Partition partition;
    /// If not empty, the only samples to run, such as those held out of training.
    std::vector<int64_t> samples;

    /// Those of `samples`, or else of the data, that fall into the partition.
    std::vector<int64_t> samplesIn(const Dataset& data) const;
};

/// Streams the data through the network.
Evaluation evaluateWith(const Network& network, const Dataset& data,
                        const EvaluationOptions& options, const Progress& progress = {});
/// The same with the other options at their defaults.
Evaluation evaluate(const Network& network, const Dataset& data, const RunOptions& run,
                    int64_t batchSize = 0, const Progress& progress = {});

/// Throws Error, as a question, if the data's order of classes was guessed and the model does far
/// better with another on a few samples of each class.
void askAboutBetterOrder(const Network& network, const Dataset& data, const RunOptions& run,
                         const Progress& progress);

} // namespace moduscope
