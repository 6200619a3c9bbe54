#include "widgets/panels/layers/layer_series.h"

#include "model/document/convert.h"

#include <QCoreApplication>
#include <QtGlobal>

#include <algorithm>
#include <cmath>

namespace moduscope {
namespace {

using Measure = LayerSeries::Measure;
using Point = LayerSeries::Point;
using Style = LayerSeries::Style;

QString brief(double value)
{
    return QString::number(value, 'g', 3);
}

/// By magnitude. Null if no point has a value.
const Point* extreme(const LayerSeries& series, bool largest)
{
    const Point* best = nullptr;
    double record = 0;
    for (const Point& point : series.points) {
        const double size = std::abs(point.value.value_or(qQNaN()));
        if (!std::isnan(size) && (best == nullptr || (largest ? size > record : size < record))) {
            best = &point;
            record = size;
        }
    }
    return best;
}

class SeriesText {
    Q_DECLARE_TR_FUNCTIONS(SeriesText)

public:
    static LayerSeries ofSurvey(Measure measure, const LayerAnswer& answer)
    {
        LayerSeries series;
        double total = 0;
        for (const Survey::Row& row : answer.survey.rows) {
            series.points.push_back(pointOf(measure, answer, series.points.size()));
            total += row.seconds;
        }
        const Point* top = extreme(series, true);
        const auto describe = [&](Style style, const QString& quantity, const QString& verdict) {
            series.style = style;
            series.quantity = quantity;
            if (top != nullptr)
                series.verdict = {verdict.arg(brief(top->value.value_or(0)), top->name), top->path};
        };
        series.absence = measure == Measure::Gradients ? tr("no gradient") : tr("no finite value");
        if (measure == Measure::Mean) {
            describe(Style::Line, tr("Mean ± standard deviation"),
                     tr("The mean farthest from 0 is %1, at %2."));
        } else if (measure == Measure::Spread) {
            describe(Style::Logarithmic, tr("Standard deviation"),
                     tr("The largest standard deviation is %1, at %2."));
        } else if (measure == Measure::Zeros) {
            describe(Style::Bars, tr("Zeros (%)"), tr("The largest share of zeros is %1%, at %2."));
        } else if (measure == Measure::Time) {
            describe(Style::Bars, tr("Time (ms)"), tr("The slowest node takes %1 ms: %2."));
            series.verdict.text +=
                ' ' + tr("All together take %1 ms.").arg(total * 1000, 0, 'f', 1);
        } else {
            series.style = Style::Logarithmic;
            series.quantity = tr("Norm of the output's gradient");
            series.verdict = gradientRange(series, answer);
        }
        return series;
    }

    static LayerSeries ofParameters(const LayerAnswer& answer, const Network& network)
    {
        LayerSeries series{.style = Style::Logarithmic,
                           .quantity = tr("Norm of the parameter's gradient")};
        for (const Survey::Parameter& parameter : answer.survey.parameters) {
            const auto id = network.outline().findTensor(parameter.name);
            const bool isFrozen = id ? !network.tensor(*id).requiresGrad : parameter.isFrozen;
            const QString details = isFrozen ? tr("frozen; its gradient's norm would be %1")
                                             : tr("trainable; gradient norm %1");
            series.points.push_back({.path = toQt(parentPath(parameter.name)),
                                     .name = toQt(parameter.name),
                                     .value = parameter.gradientNorm,
                                     .details = details.arg(parameter.gradientNorm),
                                     .hasNonFinite = !std::isfinite(parameter.gradientNorm),
                                     .isFrozen = isFrozen});
        }
        series.verdict = gradientRange(series, answer);
        return series;
    }

    static LayerSeries ofDrift(const Drift& drift)
    {
        LayerSeries series{.style = Style::Logarithmic,
                           .quantity = tr("Largest difference ÷ largest magnitude"),
                           .absence = tr("not comparable")};
        for (const Drift::Row& row : drift.rows) {
            Point& point = series.points.emplace_back(pointAt(row.path, row.call));
            point.value = row.error;
            point.hasNonFinite = !std::isfinite(row.error.value_or(0));
            point.details = row.error ? tr("relative difference %1").arg(*row.error)
                                      : tr("gone, of another shape, or too large to keep");
        }
        if (!drift.first) {
            series.verdict.text = tr("No compared node differs.");
            return series;
        }
        const Point& first = series.points.at(*drift.first);
        series.verdict = {
            first.value
                ? tr("The drift starts at %1, with a relative difference of %2.")
                      .arg(first.name, brief(*first.value))
                : tr("The drift starts at %1, which is gone or has another shape.").arg(first.name),
            first.path};
        if (const Point* top = extreme(series, true);
            top != nullptr && top != &first && top->value > 0)
            series.verdict.text +=
                ' ' + tr("It is largest at %1: %2.").arg(top->name, brief(top->value.value_or(0)));
        return series;
    }

    static LayerSeries::Remark ofSoundness(const Survey& survey)
    {
        if (const auto& first = survey.firstNonFinite) {
            return {toQt(first->sentence),
                    first->path.empty() ? std::nullopt : std::optional(toQt(first->path))};
        }
        if (survey.failure) {
            return {tr("The forward pass failed in %1. The plot ends before it.")
                        .arg(toQt(describePath(survey.failure->path))),
                    toQt(survey.failure->path)};
        }
        const bool hasMasks = std::ranges::any_of(
            survey.rows, [](const Survey::Row& row) { return row.statistics.infinities > 0; });
        return {hasMasks ? tr("No node gives a NaN, and the only infinities are those of masks.")
                         : tr("No node gives a NaN or an infinity.")};
    }

private:
    static Point pointAt(const std::string& path, size_t call)
    {
        const QString name = toQt(describePath(path));
        return {toQt(path),
                call == 0 ? name : tr("%1 (call %2)").arg(name, QString::number(call + 1))};
    }

    static Point pointOf(Measure measure, const LayerAnswer& answer, size_t index)
    {
        const Survey::Row& row = answer.survey.rows[index];
        Point point = pointAt(row.path, row.call);
        const Statistics& statistics = row.statistics;
        point.hasNonFinite = statistics.nans + statistics.infinities > 0;
        if (measure != Measure::Time && measure != Measure::Gradients)
            point.statistics = statistics;
        if (measure == Measure::Time) {
            point.value = row.seconds * 1000;
            point.details = tr("%1 ms").arg(brief(row.seconds * 1000));
        } else if (measure == Measure::Gradients) {
            point.value = row.gradientNorm;
            point.hasNonFinite = !std::isfinite(row.gradientNorm.value_or(0));
            point.details = row.gradientNorm ? tr("gradient norm %1").arg(*row.gradientNorm)
                                             : tr("no gradient arrives");
        } else if (measure == Measure::Zeros) {
            if (row.count > 0) {
                const double fraction = double(row.statistics.zeros) / double(row.count);
                point.value = 100 * fraction;
                point.details = tr("%1% zeros; ").arg(brief(100 * fraction));
            }
        } else if (const auto& moments = statistics.finite) {
            point.value = measure == Measure::Mean ? moments->mean : moments->deviation;
            point.spread = measure == Measure::Mean ? moments->deviation : 0;
        }
        return point;
    }

    static LayerSeries::Remark gradientRange(const LayerSeries& series, const LayerAnswer& answer)
    {
        const bool isLoss = answer.question.objective.kind == Objective::Kind::Loss;
        const QString objective =
            (isLoss ? tr("the loss against class %1") : tr("the score of class %1"))
                .arg(answer.survey.objectiveClass);
        const Point* low = extreme(series, false);
        const Point* high = extreme(series, true);
        if (low == nullptr || high == nullptr)
            return {tr("No gradient has a norm.")};
        return {tr("For %1, the norms go from %2 at %3 to %4 at %5.")
                    .arg(objective, brief(low->value.value_or(0)), low->name,
                         brief(high->value.value_or(0)), high->name),
                high->path};
    }
};

} // namespace

LayerQuestion::Kind kindFor(Measure measure)
{
    if (measure == Measure::Gradients || measure == Measure::ParameterGradients)
        return LayerQuestion::Kind::Gradients;
    return measure == Measure::Drift ? LayerQuestion::Kind::Drift : LayerQuestion::Kind::Values;
}

LayerSeries seriesOf(Measure measure, const LayerAnswer& answer, const Network& network)
{
    if (measure == Measure::Drift)
        return SeriesText::ofDrift(answer.drift);
    return measure == Measure::ParameterGradients ? SeriesText::ofParameters(answer, network)
                                                  : SeriesText::ofSurvey(measure, answer);
}

LayerSeries::Remark soundnessOf(const Survey& survey)
{
    return SeriesText::ofSoundness(survey);
}

QString LayerSeries::Point::text() const
{
    return statistics ? details + toQt(statistics->text()) : details;
}

} // namespace moduscope
