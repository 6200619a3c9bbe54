#include "model/document/baseline.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <tuple>

namespace moduscope {
namespace {

using ChangesPtr = std::shared_ptr<const RunChanges>;

/// Runs on other data may still have the same classes, and their matrices can be subtracted.
bool areOfOneTask(const Evaluation& first, const Evaluation& second)
{
    if (first.task != second.task)
        return (first.isImported || second.isImported) && !first.findings && !second.findings;
    const Strings& names = second.matrix.names;
    return first.dataSize == second.dataSize || first.matrix.names.empty() || names.empty()
        || std::ranges::find_first_of(names, first.matrix.names) != names.end();
}

ChangesPtr changesBetween(const std::pair<RunPtr, RunPtr>& runs, const Progress& /*progress*/)
{
    const RunPtr& after = runs.second;
    const Evaluation& now = after->evaluation;
    const bool isJudgedOtherwise = runs.first->evaluation.task == now.task
        && runs.first->evaluation.thresholds != now.thresholds;
    const RunPtr before = isJudgedOtherwise ? runs.first->judgedAt(now.thresholds) : runs.first;
    if (!areOfOneTask(before->evaluation, after->evaluation))
        fail("These runs have other data and other classes, so there is nothing to compare.");
    RunComparison comparison = compareRuns(before->evaluation, after->evaluation);
    const auto sort = [](std::vector<RunComparison::Pair>& pairs, const Evaluation& run) {
        std::ranges::stable_sort(pairs, std::greater(), [&](const RunComparison::Pair& pair) {
            const float value = run.predictions[pair.after].confidence;
            return std::isnan(value) ? 0 : value;
        });
    };
    sort(comparison.fixed, comparison.listsMistakes ? before->evaluation : now);
    sort(comparison.broken, now);
    auto difference = std::make_shared<IndexedMatrix>(
        std::move(comparison.difference), after->matrix->unit, IndexedMatrix::Kind::Difference);
    return std::make_shared<RunChanges>(
        RunChanges{before, after, std::move(comparison), std::move(difference)});
}

} // namespace

bool RunChanges::concerns(const RunComparison::Pair& pair, bool isFixed, int64_t truth,
                          int64_t predicted) const
{
    if (comparison.listsMistakes) {
        const Prediction& mistake = (isFixed ? before : after)->evaluation.predictions[pair.after];
        return mistake.truth == truth && mistake.predicted == predicted;
    }
    const Prediction& now = after->evaluation.predictions[pair.after];
    return now.truth == truth
        && (now.predicted == predicted
            || before->evaluation.predictions[pair.before].predicted == predicted);
}

Baseline::Baseline(Evaluator& evaluator, Jobs& jobs)
    : Analysis(jobs, changesBetween)
    , m_evaluator(evaluator)
{
    connect(&evaluator, &Evaluator::runsReplaced, this, [this] { m_chosen = 0; });
    connect(&evaluator, &Evaluator::runsChanged, this, &Baseline::refresh);
    connect(&evaluator, &Evaluator::resultChanged, this, &Baseline::refresh);
}

void Baseline::choose(const RunPtr& run)
{
    m_chosen = run ? run->number : 0;
    if (run && run == m_evaluator.liveRun())
        m_evaluator.keepLiveRun(); // or the next edit would take the baseline away
    refresh();
}

RunPtr Baseline::pick() const
{
    const RunPtr& reviewed = m_evaluator.result();
    if (!reviewed)
        return nullptr;
    std::vector<RunPtr> others = m_evaluator.runs();

    std::erase_if(others, [&](const RunPtr& run) {
        return run == reviewed
            || (run->number != m_chosen && !areOfOneTask(run->evaluation, reviewed->evaluation));
    });
    const auto fitness = [&](const RunPtr& run) {
        const bool hasSamePath = run->network && reviewed->network
            ? run->data.path == reviewed->data.path
            : run->evaluation.dataSize == reviewed->evaluation.dataSize;
        const bool hasSameData = hasSamePath && run->dataFingerprint == reviewed->dataFingerprint;
        const bool isAlike = hasSameData && run->settings() == reviewed->settings();
        const bool isSameKind = run->isTrial() == reviewed->isTrial();
        const bool isEarlier = run->number < reviewed->number;
        return std::tuple(run->number == m_chosen, isAlike, hasSameData, hasSamePath, isSameKind,
                          !run->evaluation.isPartial(), isEarlier,
                          isEarlier ? run->number : -run->number);
    };
    return others.empty() ? nullptr : *std::ranges::max_element(others, {}, fitness);
}

void Baseline::refresh()
{
    const std::pair runs(pick(), m_evaluator.result());
    if (runs == asked())
        return;
    adopt(runs, nullptr);
    if (runs.first)
        run(runs);
}

} // namespace moduscope
