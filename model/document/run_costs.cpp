#include "model/document/run_costs.h"

namespace moduscope {
namespace {

RunCosts::ResultPtr costOfRun(const RunPtr& run, const Progress& progress)
{
    return std::make_shared<RunningCost>(
        measureCosts({run->network}, usualSampleOf(*run->dataset), run->evaluation.run, progress)
            .front());
}

} // namespace

RunCosts::RunCosts(Evaluator& evaluator, Jobs& jobs)
    : Analysis(jobs, costOfRun, Jobs::Lane::Long)
    , m_evaluator(evaluator)
{
    connect(&evaluator, &Evaluator::runsReplaced, this, &RunCosts::measureAgain);
    connect(&evaluator, &Evaluator::runsChanged, this, &RunCosts::follow);
}

const RunningCost* RunCosts::of(const EvaluationResult& run) const
{
    const auto found = m_costs.find(run.number);
    return found == m_costs.end() ? nullptr : found->second.get();
}

void RunCosts::setOn(bool isOn)
{
    m_isOn = isOn;
    follow();
}

void RunCosts::measureAgain()
{
    m_costs.clear();
    clear();
    follow();
}

void RunCosts::ended(const Outcome<ResultPtr>& outcome)
{
    if (wasCancelled())
        return;
    m_costs[asked()->number] = outcome.value.value_or(nullptr);
    follow();
}

void RunCosts::follow()
{
    const auto next = std::ranges::find_if(m_evaluator.runs(), [this](const RunPtr& one) {
        return one->network && one->dataset && !one->isNetworkLost
            && !m_costs.contains(one->number);
    });
    if (isRunning())
        return;
    if (m_isOn && next != m_evaluator.runs().end())
        run(*next, tr("Timing run %1").arg((*next)->number));
    else if (asked() && std::ranges::count(m_evaluator.runs(), asked()) == 0)
        clear(); // a run that was removed should not hold on to its weights
}

} // namespace moduscope
