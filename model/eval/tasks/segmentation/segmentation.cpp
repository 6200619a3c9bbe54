#include "model/eval/tasks/task.h"

#include "model/eval/evaluation.h"
#include "model/eval/metrics/report.h"
#include "model/eval/metrics/score_table.h"
#include "model/eval/tasks/class_axis.h"

#include <ATen/ops/upsample_bilinear2d.h>

#include <array>

namespace moduscope {

namespace {

bool isCoarserThan(const at::Tensor& value, const at::Tensor& masks)
{
    return masks.dim() == 3 && value.dim() == 4 && value.size(0) == masks.size(0)
        && value.size(2) * value.size(3) > 1 && value.size(2) <= masks.size(1)
        && value.size(3) <= masks.size(2);
}

/// One prediction for each sample and cell.
std::vector<Prediction> grouped(const std::vector<Prediction>& pixels)
{
    std::map<std::array<int64_t, 3>, std::pair<int32_t, double>> cells;
    auto cell = cells.end();
    for (const Prediction& pixel : pixels) {
        // Neighbours mostly fall into the same cell.
        if (const std::array key{pixel.sample, pixel.truth, pixel.predicted};
            cell == cells.end() || cell->first != key)
            cell = cells.try_emplace(key).first;
        ++cell->second.first;
        cell->second.second += pixel.confidence;
    }
    std::vector<Prediction> groups;
    groups.reserve(cells.size());
    for (const auto& [key, sums] : cells)
        groups.push_back(
            {key[0], key[1], key[2], float(sums.second / sums.first), 0, 0, sums.first});
    return groups;
}

/// How often each class is the true one.
std::map<int64_t, int64_t> truthsIn(std::span<const Prediction> predictions)
{
    std::map<int64_t, int64_t> counts;
    for (const Prediction& prediction : predictions)
        counts[prediction.truth] += prediction.count;
    return counts;
}

/// A class for each pixel. They are too many to keep a Prediction of each.
class Segmentation : public Task {
public:
    std::string_view name() const override { return "segmentation"; }
    std::string_view unit() const override { return "pixel"; }

    bool fits(const Tensor& output, const Tensor& labels) const override
    {
        return labels.shape().size() > 2
            && (hasScoresForEach(output.torch(), labels.torch())
                || isCoarserThan(output.torch(), labels.torch()));
    }

    std::string_view scoresNeededFor(const Tensor& labels) const override
    {
        return labels.shape().size() > 2 ? "[samples, classes, height, width]" : "";
    }

    Aligned align(const Tensor& output, const Tensor& labels, Layout& layout) const override
    {
        const at::Tensor& scores = output.torch();
        const at::Tensor& masks = labels.torch();
        if (hasScoresForEach(scores, masks))
            return {Tensor(classesLast(scores, masks, layout.hasClassesFirst)), labels};
        const at::Tensor enlarged = at::upsample_bilinear2d(
            scores.to(at::kFloat), masks.sizes().slice(1), /*align_corners=*/false);
        return {Tensor(enlarged.movedim(1, -1)), labels, 0,
                concat("The scores have ", scores.size(3), " × ", scores.size(2),
                       " pixels, and were enlarged bilinearly to the labels' ", masks.size(2),
                       " × ", masks.size(1), '.')};
    }

    void keep(std::vector<Prediction> predictions, Evaluation& run) const override
    {
        for (const Prediction& pixel : predictions)
            run.hits.push_back(pixel.isRight());
        Task::keep(grouped(predictions), run);
    }

    bool groupsPredictions() const override { return true; }

    /// Odd, so that it does not pick the same columns of every row of pixels.
    int64_t scoreStride(int64_t values) const override
    {
        return (values / (ScoreTable::mostValues / 8) + 1) | 1;
    }

    std::string_view obstacleToPairing(const Evaluation& run) const override
    {
        return run.hits.empty() ? "a file of predictions does not say which pixels are right" : "";
    }

    bool isRight(const Evaluation& run, size_t thing) const override { return run.hits[thing]; }

    bool haveSameLabels(std::span<const Prediction> first,
                        std::span<const Prediction> second) const override
    {
        return truthsIn(first) == truthsIn(second);
    }

    std::optional<Figure> leadingFigure(const Evaluation& run) const override
    {
        return Figure{"Mean IoU", "mean_iou", Report(run.matrix).meanIou()};
    }

    Figures ownFigures(const Evaluation& run) const override
    {
        const Report report(run.matrix);
        std::vector<double> ious;
        std::vector<double> dices;
        for (const Report::Row& row : report.classes) {
            ious.push_back(row.iou());
            dices.push_back(row.f1);
        }
        return {{"iou", ious}, {"dice", dices}};
    }

    std::string figuresText(const Evaluation& run) const override
    {
        const Report report(run.matrix);
        std::string text = "\n   IoU    Dice\n";
        for (const Report::Row& row : report.classes)
            text += concat(fourDigits(row.iou()), "  ", fourDigits(row.f1), "  ", row.name, '\n');
        return concat(text, fourDigits(report.meanIou()), "  ", fourDigits(report.macroAverage.f1),
                      "  mean\n");
    }
};

} // namespace

const Task& segmentation()
{
    static const Segmentation task;
    return task;
}

} // namespace moduscope
