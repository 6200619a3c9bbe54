#pragma once

#include "model/compression/running_cost.h"
#include "model/eval/evaluate.h"
#include "model/eval/metrics/run_comparison.h"
#include "model/transforms/recipe.h"

namespace moduscope {

struct ShrinkOptions {
    enum class Goal { Size, Speed };

    /// The points of accuracy, or of the task's leading figure, that may be lost. Of a language
    /// model, the per cent that its perplexity may rise.
    double budget = 1;
    Goal goal = Goal::Size;
    /// How the data was read.
    DataOptions reading;
};

/// What a search has chosen, and how that does on samples which the search has not seen.
struct Shrinking {
    /// Empty if nothing stays within the budget.
    Recipe recipe;
    double budget = 0;
    int64_t searched = 0;
    std::vector<int64_t> heldOut;
    /// In the budget's unit, on those.
    double lost = 0;
    RunComparison comparison;
    /// Those whose recall has fallen, furthest first.
    std::vector<RunComparison::ClassChange> losers;
    RunningCost before;
    RunningCost after;
    Strings warnings;

    /// Some sentences on the size, the time, the loss and the classes that bear it.
    Strings summary() const;
};

/// Chooses which layers lose channels and which become int8. docs/reference/compression.md has the
/// method.
Shrinking shrinkWithin(const Network& network, const Dataset& data, const ShrinkOptions& options,
                       EvaluationOptions evaluation, const Progress& progress = {});

} // namespace moduscope
