#include "widgets/panels/layers/layer_axes.h"

#include "widgets/plots/index_ticker.h"
#include "widgets/plots/themed_plot.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace moduscope {
namespace {

using Style = LayerSeries::Style;

/// "h.2.mlp.act pow" for "transformer.h.2.mlp.act.wrap_fn_pow_60".
QString tickName(QString name)
{
    constexpr qsizetype most = 22;
    static const QRegularExpression wrapper(R"(\.?wrap_fn_(\w+)_\d+)");
    static const QRegularExpression numbered(R"(^[^.]*\.\d)");
    name = name.replace(wrapper, R"( \1)").trimmed();
    // A block's number says most about where a point is.
    while (name.size() > most && name.contains('.') && !name.contains(numbered))
        name = name.section('.', 1);
    return name;
}

/// The values that the axis should have room for.
std::vector<double> extentOf(const LayerSeries& series, const QCPRange& shown)
{
    std::vector<const LayerSeries::Point*> points;
    std::vector<double> spreads;
    for (size_t index = 0; index < series.points.size(); ++index) {
        const LayerSeries::Point& point = series.points[index];
        if (shown.contains(double(index)) && std::isfinite(point.spread)) {
            points.push_back(&point);
            spreads.push_back(point.spread);
        }
    }
    // One very wide band would flatten the line, so the widest twentieth may leave the plot.
    std::ranges::sort(spreads);
    const double widest = spreads.empty() ? 0 : spreads[spreads.size() * 19 / 20];

    std::vector<double> values;
    for (const LayerSeries::Point* point : points) {
        const double spread = std::min(point->spread, widest);
        for (const double side : {-spread, spread}) {
            const double value = withinPlotLimits(point->value.value_or(qQNaN()) + side);
            if (std::isfinite(value) && (series.style != Style::Logarithmic || value > 0))
                values.push_back(value);
        }
    }
    // A mask holds the lowest value of its type, which would do the same.
    const auto isMasklike = [](double value) { return std::abs(value) > 1e30; };
    if (std::ranges::count_if(values, isMasklike) * 4 < std::ssize(values))
        std::erase_if(values, isMasklike);
    return values.empty() ? std::vector{1.0} : values;
}

} // namespace

void nameTicks(QCPAxis& axis, const LayerSeries& series)
{
    QStringList names;
    for (const LayerSeries::Point& point : series.points)
        names << tickName(point.name);
    IndexTicker::install(axis, names);
}

void fitValues(QCPAxis& axis, const LayerSeries& series, const QCPRange& shown)
{
    const auto [low, high] = std::ranges::minmax(extentOf(series, shown));
    if (series.style == Style::Logarithmic) {
        axis.setScaleType(QCPAxis::stLogarithmic);
        axis.setTicker(QSharedPointer<QCPAxisTickerLog>::create());
        // Whole decades, so that there are ticks, and room for the marks along the edges.
        const double room = std::max(0.05, (std::log10(high) - std::log10(low)) * 0.06);
        axis.setRange(std::pow(10, std::floor(std::log10(low) - room)),
                      withinPlotLimits(std::pow(10, std::ceil(std::log10(high) + room))));
        return;
    }
    axis.setScaleType(QCPAxis::stLinear);
    axis.setTicker(QSharedPointer<QCPAxisTicker>::create());
    const double floor = std::min(0.0, low);
    const double room = high > floor ? (high - floor) * 0.06 : 1;
    axis.setRange(series.style == Style::Bars ? 0 : floor - room, high + room);
}

} // namespace moduscope
