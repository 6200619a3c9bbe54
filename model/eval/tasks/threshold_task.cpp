#include "model/eval/tasks/threshold_task.h"

#include "model/eval/metrics/uncertainty.h"

#include <unordered_map>

namespace moduscope {
namespace {

/// It has every class that is judged, so that its axes stay as they are when a threshold moves.
ConfusionMatrix matrixOfSets(const Evaluation& run, std::string_view nameOfNothing)
{
    const Findings& findings = *run.findings;
    ConfusionMatrix matrix{findings.classes, findings.names};
    matrix.labels.push_back(findings.nothing());
    matrix.names.emplace_back(nameOfNothing);
    std::unordered_map<uint64_t, int64_t> counts;
    for (const Prediction& prediction : run.predictions)
        ++counts[uint64_t(prediction.truth) << 32 | uint64_t(prediction.predicted)];
    std::vector<Confusion> cells;
    cells.reserve(counts.size());
    for (const auto& [pair, count] : counts)
        cells.push_back(
            {matrix.indexOf(int64_t(pair >> 32)), matrix.indexOf(uint32_t(pair)), count});
    matrix.setCells(std::move(cells));
    return matrix;
}

} // namespace

const ThresholdTask& thresholdTaskOf(const Evaluation& run)
{
    return dynamic_cast<const ThresholdTask&>(*run.task);
}

void ThresholdTask::conclude(Evaluation& run) const
{
    Findings& findings = *run.findings;
    if (findings.classes.empty() || findings.samples.empty())
        fail("every label is -100, so nothing counts");
    std::ranges::sort(findings.samples);
    rank(findings);
    judge(run, run.thresholds);
}

void ThresholdTask::judge(Evaluation& run, const Thresholds& thresholds) const
{
    const Findings& findings = *run.findings;
    const Thresholds usual = usualThresholds();
    run.thresholds = {thresholds.confidence ? thresholds.confidence : usual.confidence,
                      thresholds.overlap && usual.overlap ? thresholds.overlap : usual.overlap};
    run.predictions = predictionsAt(findings, run.thresholds);
    run.matrix = matrixOfSets(run, nameOfNothing());
    Strings names;
    for (size_t index = 0; index < findings.classes.size(); ++index) {
        const std::string id = concat(findings.classes[index]);
        names.push_back(findings.names[index] == id
                            ? id
                            : concat(findings.names[index], " (label id: ", id, ')'));
    }
    run.ownReport = std::make_shared<const Report>(reportOf(run, names));
    // The objects of one image are not independent, and have no such interval.
    run.accuracyInterval = usual.overlap ? std::pair<double, double>(NAN, NAN)
                                         : wilsonInterval(run.accuracy(), run.count());
}

Report::Column ThresholdTask::columnOf(std::string title, const Findings& findings,
                                       double Findings::ClassFigures::*figure)
{
    Report::Column column{std::move(title)};
    for (const Findings::ClassFigures& own : findings.figures)
        column.values.push_back(own.*figure);
    return column;
}

} // namespace moduscope
