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
    const bool areShort =
        std::ranges::all_of(names, [](const QString& name) { return name.size() <= 3; });
    const bool isHorizontal = axis.orientation() == Qt::Horizontal;
    const bool isSlanted = isHorizontal && !areShort;

    const QSharedPointer<IndexTicker> ticker(new IndexTicker(axis, names));
    if (!isHorizontal && names.isEmpty())
        ticker->m_room = 3 * metrics.height();
    else if (isHorizontal && !isSlanted)
        ticker->m_room = metrics.horizontalAdvance(names.isEmpty() ? "00000000" : "0000");
    else
        ticker->m_room = metrics.height() * (isSlanted ? 3 : 2) / 2;
    axis.setTickLabelRotation(isSlanted ? -45 : 0);
    axis.setTicker(ticker);
}

double IndexTicker::getTickStep(const QCPRange& range)
{
    const QSize size = m_axis.axisRect()->size();
    const double pixels = m_axis.orientation() == Qt::Horizontal ? size.width() : size.height();
    const double step = std::ceil(range.size() * m_room / std::max(1.0, pixels));
    return m_names.isEmpty() ? std::ceil(cleanMantissa(step)) : step;
}

QString IndexTicker::getTickLabel(double tick, const QLocale& /*locale*/, QChar /*format*/,
                                  int /*precision*/)
{
    if (m_names.isEmpty())
        return QString::number(std::llround(tick));
    const int widest = m_axis.parentPlot()->viewport().width() / 6;
    return QFontMetrics(m_axis.tickLabelFont())
        .elidedText(m_names.value(std::llround(tick)).simplified(), Qt::ElideRight, widest);
}

} // namespace moduscope
