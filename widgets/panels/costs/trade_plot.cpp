#include "widgets/panels/costs/trade_plot.h"

namespace moduscope {

TradePlot::TradePlot()
    : m_all(addGraph())
    , m_reviewed(addGraph())
{
    setObjectName("tradePlot");
    setAccessibleName(tr("Runs by their cost"));
    setMinimumSize(200, 130);
    setInteractions({});
    for (QCPGraph* graph : {m_all, m_reviewed})
        graph->setLineStyle(QCPGraph::lsNone);
    m_all->setScatterStyle(QCPScatterStyle(QCPScatterStyle::ssDisc, teal, 9));
    TradePlot::applyPalette();
}

void TradePlot::setPoints(std::vector<Point> points, int reviewed)
{
    m_points = std::move(points);
    clearItems();
    for (QCPGraph* graph : {m_all, m_reviewed})
        graph->data()->clear();
    for (const Point& point : m_points) {
        m_all->addData(point.place.x(), point.place.y());
        if (point.run == reviewed)
            m_reviewed->addData(point.place.x(), point.place.y());
        auto* number = new QCPItemText(this);
        number->setText(QString::number(point.run));
        number->setFont(font());
        number->setPadding({11, 0, 0, 0});
        number->setPositionAlignment(Qt::AlignLeft | Qt::AlignVCenter);
        number->position->setCoords(point.place);
    }
    // Costs start at 0, so that half is seen to be half. Less than a point should look small.
    bool hasPoints = false;
    const QCPRange costs = m_all->getKeyRange(hasPoints);
    const QCPRange values = m_all->getValueRange(hasPoints);
    const double margin = std::max(1.0, values.size() / 5);
    if (hasPoints) {
        xAxis->setRange(0, 1.15 * costs.upper);
        yAxis->setRange(values.lower - margin, values.upper + margin);
    }
    applyPalette();
    replotSoon();
}

QPoint TradePlot::pixelOf(const Point& point) const
{
    return m_all->coordsToPixels(point.place.x(), point.place.y()).toPoint();
}

const TradePlot::Point* TradePlot::pointNear(const QPoint& position) const
{
    constexpr int reach = 20;
    const auto distance = [&](const Point& point) {
        return (pixelOf(point) - position).manhattanLength();
    };
    const auto nearest = std::ranges::min_element(m_points, {}, distance);
    return nearest != m_points.end() && distance(*nearest) <= reach ? &*nearest : nullptr;
}

QString TradePlot::describeAt(const QPoint& position) const
{
    const Point* point = pointNear(position);
    return point != nullptr ? point->description : QString();
}

void TradePlot::applyPalette()
{
    ThemedPlot::applyPalette();
    const QColor text = palette().color(QPalette::Text);
    m_reviewed->setScatterStyle(QCPScatterStyle(QCPScatterStyle::ssCircle, text, 15));
    for (int index = 0; index < itemCount(); ++index) {
        if (auto* number = qobject_cast<QCPItemText*>(item(index)))
            number->setColor(text);
    }
}

void TradePlot::mousePressEvent(QMouseEvent* event)
{
    if (const Point* point = pointNear(event->pos()))
        emit chosen(int(point->run));
}

} // namespace moduscope
