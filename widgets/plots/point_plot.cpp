#include "widgets/plots/point_plot.h"

#include <QApplication>

#include <cmath>

namespace moduscope {

PointPlot::PointPlot(QWidget* parent)
    : ThemedPlot(parent)
    , m_shade(new QCPBars(xAxis, yAxis2))
{
    setFocusPolicy(Qt::StrongFocus);
    axisRect()->setRangeDrag(Qt::Horizontal);
    axisRect()->setRangeZoom(Qt::Horizontal);
    yAxis2->setRange(0, 1); // hidden, for what is placed by the edges
    m_shade->setWidth(1);
    m_shade->setPen(Qt::NoPen);
}

std::optional<size_t> PointPlot::pointAt(const QPoint& position) const
{
    const double index = std::round(xAxis->pixelToCoord(position.x()));
    if (!axisRect()->rect().contains(position) || index < 0 || index >= double(pointCount()))
        return std::nullopt;
    return size_t(index);
}

void PointPlot::bringIntoView(size_t point)
{
    if (!xAxis->range().contains(double(point)))
        xAxis->moveRange(double(point) - xAxis->range().center());
}

void PointPlot::applyPalette()
{
    ThemedPlot::applyPalette();
    QColor faint = palette().color(QPalette::Text);
    faint.setAlpha(22);
    m_shade->setBrush(faint);
    yAxis->grid()->setPen(QPen(faint));
    yAxis->grid()->setZeroLinePen(QPen(palette().color(QPalette::Mid)));
    yAxis->grid()->setVisible(true);
}

void PointPlot::keyPressEvent(QKeyEvent* event)
{
    if (event->key() != Qt::Key_Left && event->key() != Qt::Key_Right) {
        ThemedPlot::keyPressEvent(event);
        return;
    }
    const std::optional<size_t> current = currentPoint();
    const size_t next = current ? *current + (event->key() == Qt::Key_Right ? 1 : -1) : 0;
    if (next >= pointCount())
        return;
    bringIntoView(next);
    choose(next);
    replotSoon();
}

void PointPlot::mousePressEvent(QMouseEvent* event)
{
    m_pressedAt = event->pos();
    ThemedPlot::mousePressEvent(event);
}

void PointPlot::mouseReleaseEvent(QMouseEvent* event)
{
    ThemedPlot::mouseReleaseEvent(event);
    const bool isClick = event->button() == Qt::LeftButton
        && (event->pos() - m_pressedAt).manhattanLength() < QApplication::startDragDistance();
    if (const auto point = pointAt(event->pos()); point && isClick)
        choose(*point);
}

void PointPlot::mouseDoubleClickEvent(QMouseEvent* /*event*/)
{
    m_pressedAt = {}; // its release is no click on what has moved under the pointer
    showAll();
}

} // namespace moduscope
