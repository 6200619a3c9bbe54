#include "widgets/panels/weights/filter_tiles.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>

#include <algorithm>
#include <cmath>
#include <span>

namespace moduscope {

FilterTiles::FilterTiles()
{
    setObjectName("filterTiles");
    setAccessibleName(tr("The filters in colour"));
}

void FilterTiles::setPortrait(const Portrait& portrait)
{
    const Shape shape = portrait.tensor.shape();
    const QSize size{int(shape[3]), int(shape[2])};
    const int64_t plane = shape[2] * shape[3];
    m_tiles.clear();
    for (int64_t filter = 0; filter < shape[0]; ++filter) {
        const auto values =
            std::span(portrait.colourFilters).subspan(3 * plane * filter, 3 * plane);
        float largest = 0;
        for (const float value : values)
            largest = std::max(largest, std::isfinite(value) ? std::abs(value) : 0);
        const auto level = [largest](float value) {
            return qRound(127.5
                          * (1 + (largest > 0 && std::isfinite(value) ? value / largest : 0)));
        };
        QImage tile(size, QImage::Format_RGB32);
        for (int at = 0; at < plane; ++at)
            tile.setPixel(
                at % tile.width(), at / tile.width(),
                qRgb(level(values[at]), level(values[plane + at]), level(values[2 * plane + at])));
        m_tiles.append(tile);
    }
    update();
}

QRect FilterTiles::tileRect(int filter) const
{
    // The largest squares of which all fit.
    int side = std::max(1, int(std::sqrt(double(width()) * height() / double(m_tiles.size()))));
    while (side > 1 && (width() / side) * (height() / side) < m_tiles.size())
        --side;
    const int columns = std::max(1, width() / side);
    const int gap = side > 8 ? 2 : 0;
    return {QPoint(filter % columns, filter / columns) * side,
            m_tiles[filter].size().scaled(side - gap, side - gap, Qt::KeepAspectRatio)};
}

bool FilterTiles::event(QEvent* event)
{
    if (event->type() != QEvent::ToolTip)
        return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    for (int filter = 0; filter < m_tiles.size(); ++filter) {
        if (tileRect(filter).contains(help->pos()))
            QToolTip::showText(help->globalPos(), tr("Filter %1").arg(filter), this,
                               tileRect(filter));
    }
    return true;
}

void FilterTiles::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    for (int filter = 0; filter < m_tiles.size(); ++filter)
        painter.drawImage(tileRect(filter), m_tiles[filter]);
}

} // namespace moduscope
