#include "model/eval/tasks/detection/average_precision.h"
#include "model/eval/tasks/detection/matching.h"
#include "model/eval/tasks/threshold_task.h"

#include <iomanip>

namespace moduscope {
namespace {

using ClassFigures = Findings::ClassFigures;

/// Boxes around the objects in an image. They come from addFindings(), and not by way of scores
/// and labels.
class Detection : public ThresholdTask {
public:
    std::string_view name() const override { return "detection"; }
    std::string_view unit() const override { return "object"; }
    Thresholds usualThresholds() const override { return {0.25, 0.5}; }

    bool fits(const Tensor& /*output*/, const Tensor& /*labels*/) const override { return false; }
    std::string_view scoresNeededFor(const Tensor& /*labels*/) const override { return {}; }
    Aligned align(const Tensor& output, const Tensor& labels, Layout& /*layout*/) const override
    {
        return {output, labels};
    }

    std::optional<Figure> leadingFigure(const Evaluation& run) const override
    {
        return Figure{"mAP", "map", run.findings->meanOf(&ClassFigures::averagePrecision)};
    }

    std::string detailsOf(const Evaluation& run) const override
    {
        const Report::Row& all = run.ownReport->ownTotals.front();
        return concat("AP50 ", fourDigits(run.findings->meanOf(&ClassFigures::at50)), ", AP75 ",
                      fourDigits(run.findings->meanOf(&ClassFigures::at75)),
                      ". At a confidence of ", run.thresholds.confidence.value(), " and an IoU of ",
                      run.thresholds.overlap.value(), ": precision ", fourDigits(all.precision),
                      ", recall ", fourDigits(all.recall), " of ", counted(all.support, unit()),
                      '.');
    }

    Figures ownFigures(const Evaluation& run) const override
    {
        return {{"map50", run.findings->meanOf(&ClassFigures::at50)},
                {"map75", run.findings->meanOf(&ClassFigures::at75)},
                {"average_precision", run.ownReport->columns.front().values},
                {"threshold", run.thresholds.confidence.value()},
                {"iou_threshold", run.thresholds.overlap.value()}};
    }

    std::optional<Curves> curvesOf(const Findings& findings, int64_t classId) const override
    {
        return precisionCurve(findings, classId);
    }

    /// An object goes by its place in the image, and a false box by its class and its rank in that.
    std::map<MistakeKey, size_t> mistakesIn(const Findings& findings,
                                            std::span<const Prediction> predictions) const override
    {
        std::map<MistakeKey, size_t> mistakes;
        std::map<int64_t, int64_t> falseBoxes;
        for (size_t index = 0; index < predictions.size(); ++index) {
            const Prediction& one = predictions[index];
            const auto first =
                std::ranges::lower_bound(findings.truths, one.sample, {}, &Object::sample);
            if (one.position < 0)
                mistakes.emplace(MistakeKey(one.predicted, falseBoxes[one.predicted]++), index);
            else if (!one.isRight())
                mistakes.emplace(MistakeKey(-1, one.position - (first - findings.truths.begin())),
                                 index);
        }
        return mistakes;
    }

private:
    std::string_view nameOfNothing() const override { return "background"; }

    void rank(Findings& findings) const override
    {
        if (std::ranges::all_of(findings.truths, &Object::isCrowd))
            fail("its images have no objects to find");
        // The data says nothing about other classes, so pycocotools does not count them either.
        std::erase_if(findings.found, [&](const Object& one) {
            return !std::ranges::binary_search(findings.classes, one.classId);
        });
        std::ranges::stable_sort(findings.truths, {}, &Object::sample);
        std::ranges::stable_sort(findings.found, {}, [](const Object& one) {
            return std::pair(one.sample, -one.score);
        });
        findings.figures = averagePrecisions(findings);
    }

    std::vector<Prediction> predictionsAt(const Findings& findings,
                                          const Thresholds& thresholds) const override
    {
        std::vector<Prediction> predictions;
        predictions.reserve(findings.truths.size()
                            + std::ranges::count_if(findings.found, [&](const Object& one) {
                                  return one.score >= thresholds.confidence;
                              }));
        forEachImage(findings, [&](const ImageObjects& image) {
            addPredictions(image, thresholds, findings.nothing(), predictions,
                           int32_t(image.truths.data() - findings.truths.data()),
                           int32_t(image.found.data() - findings.found.data()));
        });
        return predictions;
    }

    Report reportOf(const Evaluation& run, const Strings& names) const override
    {
        const ConfusionMatrix& matrix = run.matrix;
        const std::vector<int64_t> predicted = matrix.columnSums();
        const size_t background = names.size();
        std::vector<Report::Row> rows;
        rows.reserve(background);
        for (size_t row = 0; row < background; ++row)
            rows.push_back(Report::Row::of(names[row], matrix.at(row, row), predicted[row],
                                           matrix.rowSum(row)));
        Report report(rows, matrix.accuracy(),
                      Report::Row::of("micro avg", matrix.correct(),
                                      matrix.total() - predicted[background],
                                      matrix.total() - matrix.rowSum(background)));
        // As elsewhere, a class that is neither there nor predicted has no part in the mean.
        std::vector<Report::Row> present;
        for (size_t row = 0; row < background; ++row) {
            if (rows[row].support + predicted[row] > 0)
                present.push_back(rows[row]);
        }
        report.ownTotals[1] = report.macroAverage = macroAverageOf(present);
        report.columns = {columnOf("AP", *run.findings, &ClassFigures::averagePrecision),
                          columnOf("AP50", *run.findings, &ClassFigures::at50),
                          columnOf("AP75", *run.findings, &ClassFigures::at75)};
        return report;
    }
};

} // namespace

const Task& detection()
{
    static const Detection task;
    return task;
}

} // namespace moduscope
