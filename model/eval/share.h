#pragma once

#include "model/eval/evaluate.h"

namespace moduscope {

/// What was counted on a stretch of the samples, which may be nothing at all.
struct ShareResult {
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

    /// Adds the stretch that follows this one. Throws Error if the two do not go together.
    void append(ShareResult next);

    /// For another process of the same build.
    std::string toBytes() const;
    /// Throws Error if they are incomplete.
    static ShareResult fromBytes(std::string_view bytes);
};

// The two halves of evaluateWith(). Shares may be joined between them.

ShareResult evaluateShare(const Network& network, const Dataset& data,
                          const EvaluationOptions& options, const Progress& progress);
/// Throws Error if nothing counts.
Evaluation conclude(ShareResult share, const Dataset& data, const RunOptions& run);

} // namespace moduscope
