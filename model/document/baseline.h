#pragma once

#include "model/document/analysis.h"
#include "model/document/evaluator.h"
#include "model/eval/metrics/run_comparison.h"

#include <memory>
#include <optional>

namespace moduscope {

/// Two runs compared, finished for display.
struct RunChanges {
    /// Whether it knows which samples were fixed and broken. Pixels are counted, but not listed.
    bool listsSamples() const
    {
        return comparison.isPaired && !after->evaluation.task->groupsPredictions();
    }
    /// Whether a sample has entered or left the cell of these two classes.
    bool concerns(const RunComparison::Pair& pair, bool isFixed, int64_t truth,
                  int64_t predicted) const;

    RunPtr before;
    RunPtr after;
    /// Its fixed and broken samples are the most confident of `after` first. Its matrix has moved
    /// to `difference`.
    RunComparison comparison;
    IndexedMatrixPtr difference;
};

/// Keeps the run under review compared with another, so whatever starts an evaluation after an edit
/// gets the edit's effect with nothing more to do. There is no result while it compares.
class Baseline : public Analysis<std::pair<RunPtr, RunPtr>, RunChanges> {
    Q_OBJECT
public:
    Baseline(Evaluator& evaluator, Jobs& jobs);

    /// The one chosen, or else the last before it with the same data and settings, or else the most
    /// like it. Never the run under review, so null while there is no other. A trial goes with
    /// another.
    const RunPtr& before() const { return asked().first; }
    void choose(const RunPtr& run);

private:
    RunPtr pick() const;
    void refresh();

    Evaluator& m_evaluator;
    /// Its number, which outlasts a change of its thresholds. 0 for none.
    int m_chosen = 0;
};

} // namespace moduscope
