// What HeatMap draws over its colours.

#include "widgets/plots/heat_map.h"

#include <algorithm>

namespace moduscope {

void HeatMap::drawTiles(QCPPainter& painter) const
{
    const QFontMetrics metrics = fontMetrics();
    painter.save();
    painter.setRenderHint(QPainter::SmoothPixmapTransform);
    painter.setFont(font());
    painter.setPen(Qt::white);
    for (const Tile& tile : m_grid.tiles) {
        const auto edgeBefore = [this](int64_t row, int64_t column) {
            return QPointF(xAxis->coordToPixel(double(column) - 0.5),
                           yAxis->coordToPixel(double(row) - 0.5));
        };
        const auto [row, column] = tile.corner;
        const QRectF area(edgeBefore(row, column),
                          edgeBefore(row + tile.rows, column + tile.columns));
        if (!area.intersects(axisRect()->rect()))
            continue;
        if (!m_grid.backdrop.isNull()) {
            painter.setOpacity(0.45);
            painter.drawImage(area, m_grid.backdrop);
            painter.setOpacity(1);
        }
        const bool isRoomy = metrics.horizontalAdvance(tile.caption) < area.width() / 2;
        const QString caption = isRoomy ? tile.caption : tile.caption.section(' ', -1);
        QRectF box(QPointF(), metrics.size(0, caption) + QSize(4, 0));
        box.moveTopRight(area.topRight()); // where causal attention has nothing to hide
        if (!caption.isEmpty() && area.height() > 3.5 * box.height()
            && box.width() < area.width()) {
            painter.fillRect(box, QColor(0, 0, 0, 130));
            painter.drawText(box, Qt::AlignCenter, caption);
        }
    }
    painter.restore();
}

QSizeF HeatMap::cellSize() const
{
    return {axisRect()->width() / xAxis->range().size(),
            axisRect()->height() / yAxis->range().size()};
}

void HeatMap::drawOverlay(QCPPainter& painter) const
{
    drawTiles(painter);
    const QSizeF size = cellSize();
    const auto rectOf = [&](Cell cell) {
        return QRectF(
            centreOf(cell) - QPointF(size.width(), size.height()) / 2,
            QSizeF(size.width() * double(m_columns.step), size.height() * double(m_rows.step)));
    };
    for (const Cell& cell : m_infinities)
        painter.fillRect(rectOf(cell), Qt::red);

    QFont small = font();
    small.setPixelSize(std::min(QFontInfo(font()).pixelSize(),
                                int(std::min(size.width() / 2.6, size.height() * 0.7)) + 1));
    constexpr int smallestLegible = 7;
    if (!m_grid.label || small.pixelSize() < smallestLegible)
        return;
    painter.setFont(small);
    const QCPRange range = m_map->dataRange();
    for (int64_t row = m_rows.first; row < m_rows.end; ++row) {
        for (int64_t column = m_columns.first; column < m_columns.end; ++column) {
            const QString label = m_grid.label({row, column});
            if (label.isEmpty())
                continue;
            const double value = m_grid.value({row, column}).value_or(0);
            QColor ink = m_colours->inkAt((value - range.lower) / range.size());
            ink.setAlpha(value == 0 ? 90 : 255);
            painter.setPen(ink);
            painter.drawText(rectOf({row, column}), Qt::AlignCenter, label);
        }
    }
}

} // namespace moduscope
