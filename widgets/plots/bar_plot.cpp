#include "widgets/plots/bar_plot.h"

#include "model/document/convert.h"
#include "widgets/plots/index_ticker.h"

#include <cmath>

namespace moduscope {

BarPlot::BarPlot(QWidget* parent)
    : ThemedPlot(parent)
    , m_finite(addBars(teal))
    , m_nans(addBars(Qt::magenta))
    , m_infinities(addBars(Qt::red))
{
    axisRect()->setRangeDrag(Qt::Horizontal);
    axisRect()->setRangeZoom(Qt::Horizontal);
    yAxis->setLabel(tr("Value"));
}

QCPBars* BarPlot::addBars(const QColor& colour)
{
    auto* bars = new QCPBars(xAxis, yAxis);
    bars->setBrush(colour);
    bars->setPen(QPen(colour)); // keeps bars narrower than a pixel visible
    bars->setAntialiased(false);
    return bars;
}

void BarPlot::setVector(const std::shared_ptr<const Mosaic>& vector, const QStringList& names,
                        const QString& axisName)
{
    const bool keepsZoom = m_vector && m_vector->values.size() == vector->values.size();
    m_vector = vector;
    m_names = names.size() == std::ssize(vector->values) ? names : QStringList();
    IndexTicker::install(*xAxis, m_names);
    xAxis->setLabel(axisName);

    const double low = std::min(0.0, vector->range.low);
    const double high = vector->range.high;
    const double margin = high > low ? (high - low) / 20 : 1;
    yAxis->setRange(low - margin, high + margin);
    // Hanging from zero, the best of negative logits would be the shortest bar.
    m_finite->setBaseValue(high < 0 || !m_names.isEmpty() ? low - margin : 0);
    m_nans->setBaseValue(low - margin);
    m_infinities->setBaseValue(low - margin);
    for (QCPBars* bars : {m_finite, m_nans, m_infinities})
        bars->data()->clear();
    double key = 0;
    for (const float value : vector->values) {
        QCPBars* bars = std::isfinite(value) ? m_finite : std::isnan(value) ? m_nans : m_infinities;
        bars->addData(key++, (bars == m_finite ? value : high + margin) - bars->baseValue());
    }
    if (!keepsZoom)
        resetZoom();
    replotSoon();
}

QString BarPlot::describeAt(const QPoint& position) const
{
    const int64_t index = std::llround(xAxis->pixelToCoord(position.x()));
    if (!m_vector || index < 0 || index >= std::ssize(m_vector->values))
        return {};
    return (m_names.value(index) + ' ' + toQt(m_vector->describe(index))).trimmed();
}

void BarPlot::mouseDoubleClickEvent(QMouseEvent* /*event*/)
{
    resetZoom();
}

void BarPlot::resetZoom()
{
    xAxis->setRange(-0.6, double(m_vector ? m_vector->values.size() : 1) - 0.4);
    replotSoon();
}

} // namespace moduscope
