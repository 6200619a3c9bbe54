#include "widgets/plots/index_ticker.h"

#include <cmath>

namespace moduscope {

IndexTicker::IndexTicker(const QCPAxis& axis, QStringList names)
    : m_axis(axis)
    , m_names(std::move(names))
{
}

void IndexTicker::install(QCPAxis& axis, const QStringList& names)
{
    const QFontMetrics metrics(axis.tickLabelFont());
    QStringList shown;
    bool areShort = true;
    for (const QString& name : names) {
        shown.append(
            metrics.elidedText(name.simplified(), Qt::ElideRight, 18 * metrics.averageCharWidth()));
        areShort = areShort && name.size() <= 3;
    }
    const bool isHorizontal = axis.orientation() == Qt::Horizontal;
    const bool isSlanted = isHorizontal && !areShort;

    const QSharedPointer<IndexTicker> ticker(new IndexTicker(axis, shown));
    if (isHorizontal && !isSlanted)
        ticker->m_room = metrics.horizontalAdvance(names.isEmpty() ? "00000000" : "0000");
    else
        ticker->m_room = metrics.height() * (isSlanted ? 5 : 4) / 4;
    axis.setTickLabelRotation(isSlanted ? -45 : 0);
    axis.setTicker(ticker);
}

double IndexTicker::getTickStep(const QCPRange& range)
{
    // Ticks are made before the layout, so the plot's size is known but the axis's is not.
    const QSize plot = m_axis.parentPlot()->viewport().size();
    const int extent = m_axis.orientation() == Qt::Horizontal ? plot.width() : plot.height();
    // Square cells confine named axes to the shorter side.
    const double pixels =
        0.62 * (m_names.isEmpty() ? extent : std::min(plot.width(), plot.height()));
    const double step = std::ceil(range.size() * m_room / std::max(1.0, pixels));
    return m_names.isEmpty() ? std::ceil(cleanMantissa(step)) : step;
}

QString IndexTicker::getTickLabel(double tick, const QLocale& /*locale*/, QChar /*format*/,
                                  int /*precision*/)
{
    return m_names.isEmpty() ? QString::number(std::llround(tick))
                             : m_names.value(std::llround(tick));
}

} // namespace moduscope
