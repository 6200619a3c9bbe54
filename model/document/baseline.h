#pragma once

#include "model/document/evaluator.h"
#include "model/eval/metrics/run_comparison.h"

#include <memory>
#include <optional>

namespace moduscope {

/// Two runs compared, finished for display.
struct RunChanges {
    RunPtr before;
    RunPtr after;
    /// Its fixed and broken samples are the most confident of `after` first. Its matrix has moved
    /// to `difference`.
    RunComparison comparison;
    IndexedMatrixPtr difference;
};

/// Keeps the run under review compared with another, so whatever starts an evaluation after an edit
/// gets the edit's effect with nothing more to do.
class Baseline : public QObject {
    Q_OBJECT
public:
    Baseline(Evaluator& evaluator, Jobs& jobs);

    /// The one chosen, or else the last before it with the same data and settings, or else the most
    /// like it. Never the run under review, so null while there is no other. A trial goes with
    /// another.
    const RunPtr& run() const { return m_run; }
    void choose(const RunPtr& run);

    /// Null without a baseline, while the comparison is under way, and after a failure.
    const std::shared_ptr<const RunChanges>& changes() const { return m_changes; }
    const std::optional<Problem>& problem() const { return m_problem; }

signals:
    void changed();

private:
    RunPtr pick() const;
    void refresh();

    Evaluator& m_evaluator;
    Jobs& m_jobs;
    NewestJob m_job;
    std::weak_ptr<const EvaluationResult> m_chosen;
    RunPtr m_run;
    RunPtr m_reviewed;
    std::shared_ptr<const RunChanges> m_changes;
    std::optional<Problem> m_problem;
};

} // namespace moduscope
