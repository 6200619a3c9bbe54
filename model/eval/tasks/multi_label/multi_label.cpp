#include "model/data/labels/tags.h"
#include "model/eval/tasks/threshold_task.h"

#include <ATen/core/Tensor.h>

#include <iomanip>

namespace moduscope {
namespace {

using RankedTags = std::vector<std::pair<float, bool>>;

void forEachSample(const Findings& findings,
                   const std::function<void(std::span<const TagScore>)>& visit)
{
    for (auto first = findings.tags.begin(); first != findings.tags.end();) {
        const auto end = std::find_if(first, findings.tags.end(), [&](const TagScore& tag) {
            return tag.sample != first->sample;
        });
        visit({std::exchange(first, end), end});
    }
}

double positivesIn(const RankedTags& ranked)
{
    return double(std::ranges::count(ranked, true, &std::pair<float, bool>::second));
}

/// Four decimals, as reports print them, if those include `score` and leave out `next`.
double roundedThreshold(double score, double next)
{
    const double rounded = std::floor(score * 1e4) / 1e4;
    return float(rounded) > float(next) ? rounded : score;
}

/// A tag that no sample has gets an average precision of 0, as in scikit-learn.
Findings::ClassFigures figuresOf(RankedTags ranked)
{
    Findings::ClassFigures figures{.bestThreshold = NAN, .bestF1 = NAN};
    const double positives = positivesIn(ranked);
    if (positives == 0)
        return figures;
    const Curves curves = curvesOfScores(std::move(ranked), positives);
    figures.averagePrecision = curves.averagePrecision;
    for (const Curves::Point& point : curves.points) {
        const double f1 = 2 * point.precision * point.recall / (point.precision + point.recall);
        if (point.recall > 0 && !(f1 <= figures.bestF1 + 1e-12)) {
            figures.bestF1 = f1;
            figures.bestThreshold = roundedThreshold(
                point.threshold, &point == &curves.points.back() ? -1 : (&point)[1].threshold);
        }
    }
    return figures;
}

/// Any number of tags for each sample. A model's run is that of as many choices between no and
/// yes, each from one score.
class MultiLabel : public ThresholdTask {
public:
    std::string_view name() const override { return multiLabelName; }
    std::string_view unit() const override { return "tag"; }
    Thresholds usualThresholds() const override { return {0.5}; }

    bool fits(const Tensor& output, const Tensor& labels) const override
    {
        Shape shape = output.shape();
        Shape wanted = labels.shape();
        std::erase(shape, 1);
        std::erase(wanted, 1);
        return labels.shape().size() == 2 && shape == wanted;
    }

    std::string_view scoresNeededFor(const Tensor& /*labels*/) const override
    {
        return "[samples, tags]";
    }

    Aligned align(const Tensor& output, const Tensor& labels, Layout& /*layout*/) const override
    {
        return {Tensor(output.torch().reshape(labels.shape()).unsqueeze(2)), labels};
    }

    bool ranksSecondClass() const override { return true; }

    void keep(std::vector<Prediction> predictions, Evaluation& run) const override
    {
        if (!run.findings)
            run.findings = std::make_shared<Findings>();
        Findings& findings = *run.findings;
        for (const Prediction& choice : predictions) {
            if (findings.samples.empty() || findings.samples.back() != choice.sample)
                findings.samples.push_back(choice.sample);
            findings.tags.push_back({int32_t(choice.sample), choice.position,
                                     std::isnan(choice.confidence) ? 0 : choice.confidence,
                                     int32_t(choice.truth)});
        }
    }

    std::optional<Figure> leadingFigure(const Evaluation& run) const override
    {
        return Figure{"mAP", "mean_average_precision",
                      run.findings->meanOf(&Findings::ClassFigures::averagePrecision)};
    }

    std::string detailsOf(const Evaluation& run) const override
    {
        const Report& report = *run.ownReport;
        return concat("At a threshold of ", run.thresholds.confidence.value(), ": micro F1 ",
                      fourDigits(report.ownTotals.front().f1), ", macro F1 ",
                      fourDigits(report.macroAverage.f1), "; ", std::fixed, std::setprecision(2),
                      100 * report.accuracy, "% of the samples have all tags right.");
    }

    Figures ownFigures(const Evaluation& run) const override
    {
        const std::vector<Report::Column>& columns = run.ownReport->columns;
        std::vector<TwoByTwo> confusions;
        for (size_t row = 0; row < run.findings->classes.size(); ++row) {
            const auto count = [&](Columns column) { return int64_t(columns[column].values[row]); };
            confusions.push_back(
                {{{count(RightlyAbsent), count(False)}, {count(Missed), count(Found)}}});
        }
        return {{"threshold", run.thresholds.confidence.value()},
                {"label_confusion", confusions},
                {"average_precision", columns[Precision].values},
                {"best_threshold", columns[BestThreshold].values},
                {"best_f1", columns[BestF1].values}};
    }

    std::optional<Curves> curvesOf(const Findings& findings, int64_t classId) const override
    {
        RankedTags ranked;
        for (const TagScore& tag : findings.tags) {
            if (tag.classId == classId)
                ranked.emplace_back(tag.probability, tag.isTrue != 0);
        }
        const double positives = positivesIn(ranked);
        if (positives == 0 || positives == double(ranked.size()))
            return std::nullopt;
        return curvesOfScores(std::move(ranked), positives);
    }

    std::map<MistakeKey, size_t> mistakesIn(const Findings& findings,
                                            std::span<const Prediction> predictions) const override
    {
        std::map<MistakeKey, size_t> mistakes;
        for (size_t index = 0; index < predictions.size(); ++index) {
            for (const int64_t id : {predictions[index].truth, predictions[index].predicted}) {
                if (!predictions[index].isRight() && id != findings.nothing())
                    mistakes.emplace(MistakeKey(id, 0), index);
            }
        }
        return mistakes;
    }

private:
    enum Columns : uint8_t {
        Precision,
        BestThreshold,
        BestF1,
        Found,
        Missed,
        False,
        RightlyAbsent
    };

    std::string_view nameOfNothing() const override { return "no tag"; }

    void rank(Findings& findings) const override
    {
        std::ranges::stable_sort(findings.tags, {}, &TagScore::sample);
        std::vector<RankedTags> byClass(findings.classes.size());
        for (const TagScore& tag : findings.tags)
            byClass[findings.indexOf(tag.classId)].emplace_back(tag.probability, tag.isTrue != 0);
        findings.figures.clear();
        for (RankedTags& ranked : byClass)
            findings.figures.push_back(figuresOf(std::move(ranked)));
    }

    /// Each tag that was missed goes with each false one of its sample, or else with nothing.
    std::vector<Prediction> predictionsAt(const Findings& findings,
                                          const Thresholds& thresholds) const override
    {
        std::vector<Prediction> predictions;
        const int64_t nothing = findings.nothing();
        forEachSample(findings, [&](std::span<const TagScore> tags) {
            const int64_t sample = tags.front().sample;
            const size_t before = predictions.size();
            std::vector<TagScore> missed;
            std::vector<TagScore> wrong;
            for (const TagScore& tag : tags) {
                if (tag.isPredicted(thresholds) != (tag.isTrue != 0))
                    (tag.isTrue != 0 ? missed : wrong).push_back(tag);
                else if (tag.isTrue != 0)
                    predictions.push_back({sample, tag.classId, tag.classId, tag.probability});
            }
            for (const TagScore& truth : missed) {
                for (const TagScore& other : wrong)
                    predictions.push_back(
                        {sample, truth.classId, other.classId, other.probability});
                if (wrong.empty())
                    predictions.push_back({sample, truth.classId, nothing, 1 - truth.probability});
            }
            for (const TagScore& other : missed.empty() ? wrong : std::vector<TagScore>())
                predictions.push_back({sample, nothing, other.classId, other.probability});
            if (predictions.size() == before)
                predictions.push_back({sample, nothing, nothing, NAN});
        });
        return predictions;
    }

    Report reportOf(const Evaluation& run, const Strings& names) const override
    {
        struct Counts {
            int64_t hits = 0;
            int64_t predicted = 0;
            int64_t support = 0;
            Report::Row row(std::string name) const
            {
                return Report::Row::of(std::move(name), hits, predicted, support);
            }
        };
        const Findings& findings = *run.findings;
        const auto samples = double(findings.samples.size());
        std::vector<Counts> byClass(names.size());
        Counts all;
        Report::Row bySample{"samples avg"};
        double whollyRight = 0;
        forEachSample(findings, [&](std::span<const TagScore> tags) {
            Counts own;
            for (const TagScore& tag : tags) {
                const int32_t isTaken = tag.isPredicted(run.thresholds) ? 1 : 0;
                if (isTaken + tag.isTrue == 0)
                    continue;
                for (Counts* counts : {&own, &all, &byClass[findings.indexOf(tag.classId)]}) {
                    counts->hits += isTaken & tag.isTrue;
                    counts->predicted += isTaken;
                    counts->support += tag.isTrue;
                }
            }
            for (const auto figure :
                 {&Report::Row::precision, &Report::Row::recall, &Report::Row::f1})
                bySample.*figure += own.row({}).*figure / samples;
            whollyRight += 2 * own.hits == own.predicted + own.support ? 1 : 0;
        });
        bySample.support = all.support;

        std::vector<Report::Row> rows;
        std::vector<Report::Column> columns = {
            columnOf("AP", findings, &Findings::ClassFigures::averagePrecision),
            columnOf("Best threshold", findings, &Findings::ClassFigures::bestThreshold),
            columnOf("F1 there", findings, &Findings::ClassFigures::bestF1),
            {"Found", {}, true},
            {"Missed", {}, true},
            {"False", {}, true},
            {"Rightly absent", {}, true}};
        for (const Counts& own : byClass) {
            rows.push_back(own.row(names[rows.size()]));
            columns[Found].values.push_back(double(own.hits));
            columns[Missed].values.push_back(double(own.support - own.hits));
            columns[False].values.push_back(double(own.predicted - own.hits));
            columns[RightlyAbsent].values.push_back(
                samples - double(own.support + own.predicted - own.hits));
        }
        Report report(std::move(rows), whollyRight / samples, all.row("micro avg"));
        report.ownTotals.push_back(bySample);
        report.columns = std::move(columns);
        return report;
    }
};

} // namespace

const Task& multiLabel()
{
    static const MultiLabel task;
    return task;
}

} // namespace moduscope
