#pragma once

#include "model/eval/evaluation.h"
#include "model/eval/metrics/report.h"
#include "model/eval/tasks/language_model/passages.h"

namespace moduscope {

/// What changed from one run to another. Of paired runs, only the samples that both have count.
struct RunComparison {
    struct ClassChange {
        int64_t id = 0;
        /// All 0 where a run does not have the class.
        Report::Row before;
        Report::Row after;
    };
    /// Indices into the predictions of the two runs. Not kept where the task groups them.
    struct Pair {
        size_t before = 0;
        size_t after = 0;
    };

    double accuracyBefore = 0;
    double accuracyAfter = 0;
    /// Before and after, where the task has a leading figure.
    std::optional<std::pair<Task::Figure, Task::Figure>> figures;
    /// Over the classes of both: the counts after, less those before.
    ConfusionMatrix difference;
    /// In the order of `difference`.
    std::vector<ClassChange> classes;

    /// Whether the runs are of the same samples. If not, the rest is empty, and `verdict` says why.
    bool isPaired = false;
    int64_t pairedCount = 0;
    int64_t fixedCount = 0;
    int64_t brokenCount = 0;
    std::vector<Pair> fixed;
    std::vector<Pair> broken;
    /// A tag or a box may be in one run only. So both indices of a pair are then of one mistake:
    /// among those of the first run if it is fixed, and of the second if it is broken.
    bool listsMistakes = false;
    /// Of a language model.
    std::optional<PerplexityChange> perplexity;
    /// That of `perplexity`, or else see Task::pValueOf().
    double pValue = 1;
    /// "12 fixed, 31 broken. McNemar's p = 0.0054, so the loss is unlikely to be noise."
    std::string verdict;
};

/// Runs with findings should have the same thresholds.
RunComparison compareRuns(const Evaluation& before, const Evaluation& after);

} // namespace moduscope
