#include "model/eval/metrics/curves.h"

#include "model/eval/metrics/score_table.h"
#include "model/eval/tasks/threshold_task.h"

#include <algorithm>
#include <cmath>

namespace moduscope {

Curves curvesOfScores(std::vector<std::pair<float, bool>> ranked, double positives)
{
    const auto negatives =
        double(std::ranges::count(ranked, false, &std::pair<float, bool>::second));
    std::ranges::sort(ranked, std::greater());
    Curves curves;
    Curves::Point last;
    double hits = 0;
    for (size_t i = 0; i < ranked.size(); ++i) {
        hits += ranked[i].second ? 1 : 0;
        if (i + 1 < ranked.size() && ranked[i + 1].first == ranked[i].first)
            continue;
        const auto taken = double(i + 1);
        const Curves::Point point{ranked[i].first, hits / taken, hits / positives,
                                  (taken - hits) / negatives};
        curves.averagePrecision += (point.recall - last.recall) * point.precision;
        curves.rocArea +=
            (point.falsePositiveRate - last.falsePositiveRate) * (point.recall + last.recall) / 2;
        last = curves.points.emplace_back(point);
    }
    return curves;
}

std::optional<Curves> classCurves(const Evaluation& evaluation, int64_t classId)
{
    if (evaluation.findings)
        return thresholdTaskOf(evaluation).curvesOf(*evaluation.findings, classId);
    const ScoreTable* table = evaluation.scores.get();
    if (table == nullptr || classId < 0 || classId >= table->classes())
        return std::nullopt;
    const std::vector<float> scores = table->column(classId);
    std::vector<std::pair<float, bool>> ranked;
    double positives = 0;
    for (size_t i = 0; i < scores.size(); ++i) {
        if (!std::isnan(scores[i]))
            positives +=
                ranked.emplace_back(scores[i], table->truths()[i] == classId).second ? 1 : 0;
    }
    if (positives == 0 || positives == double(ranked.size()))
        return std::nullopt;
    Curves curves = curvesOfScores(std::move(ranked), positives);
    curves.stride = table->stride();
    return curves;
}

} // namespace moduscope
