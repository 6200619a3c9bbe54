#include "widgets/plots/histogram_plot.h"

namespace moduscope {

HistogramPlot::HistogramPlot(QWidget* parent)
    : ThemedPlot(parent)
    , m_bars(new QCPBars(xAxis, yAxis))
{
    axisRect()->setRangeDrag(Qt::Horizontal);
    axisRect()->setRangeZoom(Qt::Horizontal);
    xAxis->setLabel(tr("Value"));
    yAxis->setLabel(tr("Count"));

    m_bars->setBrush(teal);
    m_bars->setPen(QPen(teal));
}

void HistogramPlot::setPortrait(const Portrait& portrait)
{
    m_counts = portrait.histogram;
    Statistics::Moments range = portrait.statistics.finite.value_or(Statistics::Moments());
    range.min = withinPlotLimits(range.min);
    range.max = withinPlotLimits(range.max);
    const bool isSpread = m_counts.size() > 1;
    const auto bins = double(m_counts.size());
    m_binWidth =
        isSpread ? range.max / bins - range.min / bins : std::max(1.0, std::abs(range.min)) / 10;
    m_low = isSpread ? range.min : range.min - m_binWidth / 2;

    QVector<double> centres;
    QVector<double> heights;
    for (size_t bin = 0; bin < m_counts.size(); ++bin) {
        if (m_counts[bin] > 0) {
            centres.append(m_low + (double(bin) + 0.5) * m_binWidth);
            heights.append(double(m_counts[bin]) - m_bars->baseValue());
        }
    }
    const double reach = std::max(-range.min, range.max);
    xAxis->ticker()->setTickCount(reach >= 1e5 || reach < 1e-2 ? 2 : 4); // long labels need room
    m_bars->setWidth(m_binWidth);
    m_bars->setData(centres, heights, /*alreadySorted=*/true);
    resetZoom();
}

void HistogramPlot::setLogarithmic(bool logarithmic)
{
    const double base = logarithmic ? 0.5 : 0;
    for (QCPBarsData& bar : *m_bars->data())
        bar.value += m_bars->baseValue() - base;
    m_bars->setBaseValue(base);
    yAxis->setScaleType(logarithmic ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
    yAxis->setTicker(logarithmic ? QSharedPointer<QCPAxisTicker>(new QCPAxisTickerLog)
                                 : QSharedPointer<QCPAxisTicker>::create());
    resetZoom();
}

void HistogramPlot::resetZoom()
{
    const double margin = m_binWidth * (m_counts.size() > 1 ? 1 : 5);
    xAxis->setRange(m_low - margin, m_low + m_binWidth * double(m_counts.size()) + margin);
    const double tallest = m_counts.empty() ? 1 : double(std::ranges::max(m_counts));
    yAxis->setRange(m_bars->baseValue(), tallest * (m_bars->baseValue() > 0 ? 1.5 : 1.05));
    replotSoon();
}

QString HistogramPlot::describeAt(const QPoint& position) const
{
    const double bin = std::floor((xAxis->pixelToCoord(position.x()) - m_low) / m_binWidth);
    if (!(bin >= 0 && bin < double(m_counts.size())))
        return {};
    return tr("%L1 from %2 to %3")
        .arg(m_counts[size_t(bin)])
        .arg(m_low + bin * m_binWidth)
        .arg(m_low + (bin + 1) * m_binWidth);
}

void HistogramPlot::mouseDoubleClickEvent(QMouseEvent* /*event*/)
{
    resetZoom();
}

} // namespace moduscope
