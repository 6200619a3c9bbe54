#pragma once

#include "model/compression/running_cost.h"
#include "model/document/analysis.h"
#include "model/document/evaluator.h"

namespace moduscope {

/// While it is on, measures the size and the latency of each run's model, one run after another.
/// A time holds only for this machine, so no project keeps it.
class RunCosts : public Analysis<RunPtr, RunningCost> {
    Q_OBJECT
public:
    RunCosts(Evaluator& evaluator, Jobs& jobs);

    /// Null until it is measured, and for a run whose model or data is gone.
    const RunningCost* of(const EvaluationResult& run) const;
    void setOn(bool isOn);
    void measureAgain();

private:
    void ended(const Outcome<ResultPtr>& outcome) override;
    void follow();

    Evaluator& m_evaluator;
    /// By the run's number. Null where measuring has failed.
    std::map<int, ResultPtr> m_costs;
    bool m_isOn = false;
};

} // namespace moduscope
