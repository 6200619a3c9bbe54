#include "widgets/sweep/sweep_plot.h"

#include "model/document/convert.h"
#include "widgets/plots/index_ticker.h"

#include <algorithm>
#include <cmath>

namespace moduscope {

SweepPlot::SweepPlot(QWidget* parent)
    : ThemedPlot(parent)
    , m_shade(new QCPBars(xAxis, yAxis2))
    , m_clear(new QCPBars(xAxis, yAxis))
    , m_noisy(new QCPBars(xAxis, yAxis))
    , m_refused(addGraph())
{
    setObjectName("sweepPlot");
    setAccessibleName(tr("Accuracy lost for each module"));
    setFocusPolicy(Qt::StrongFocus);
    axisRect()->setRangeDrag(Qt::Horizontal);
    axisRect()->setRangeZoom(Qt::Horizontal);
    yAxis->setLabel(tr("Accuracy lost, in points"));
    yAxis2->setRange(0, 1); // hidden, for the shade
    m_shade->setWidth(1);
    m_shade->setPen(Qt::NoPen);

    const QColor teal(0x21918c);
    m_clear->setPen(QPen(teal));
    m_clear->setBrush(teal);
    m_noisy->setPen(QPen(teal, 2)); // wide enough to show a loss of 0
    m_noisy->setBrush(Qt::NoBrush);
    m_refused->setLineStyle(QCPGraph::lsNone);
    m_refused->setScatterStyle(
        QCPScatterStyle(QCPScatterStyle::ssCross, QPen(QColor(0x8a8a8a), 1.5), Qt::NoBrush, 8));
    SweepPlot::applyPalette();
}

void SweepPlot::setSweep(const std::shared_ptr<const Sweep>& sweep)
{
    constexpr double significance = 0.05;
    const bool keepsZoom = m_sweep && m_sweep->paths == sweep->paths;
    m_sweep = sweep;
    m_clear->data()->clear();
    m_noisy->data()->clear();
    m_refused->data()->clear();
    // At least a point, so that one sample in thousands does not fill the plot.
    QCPRange range(0, 1);
    double key = 0;
    for (const Sweep::Point& point : sweep->points) {
        if (point.isMeasured())
            (point.pValue < significance ? m_clear : m_noisy)->addData(key, 100 * point.lost);
        else
            m_refused->addData(key, 0);
        range.expand(100 * point.lost);
        ++key;
    }
    yAxis->setRange(range.lower - range.size() / 20, range.upper + range.size() / 20);
    if (!keepsZoom) {
        IndexTicker::install(*xAxis, toQt(sweep->paths));
        showAll();
    }
    replot(rpQueuedReplot);
}

void SweepPlot::setCurrent(std::optional<size_t> index)
{
    if (index && index != m_current && !xAxis->range().contains(double(*index)))
        xAxis->moveRange(double(*index) - xAxis->range().center());
    m_current = index;
    m_shade->data()->clear();
    if (index)
        m_shade->addData(double(*index), 1);
    replot(rpQueuedReplot);
}

void SweepPlot::showAll()
{
    xAxis->setRange(-0.6, double(m_sweep ? m_sweep->paths.size() : 1) - 0.4);
    replot(rpQueuedReplot);
}

QString SweepPlot::describeAt(const QPoint& position) const
{
    const std::optional<size_t> index = pointAt(position);
    if (!index)
        return {};
    const Sweep::Point& point = m_sweep->points[*index];
    const QString facts = point.isMeasured()
        ? tr("%1 points lost: %2 fixed, %3 broken, p = %4")
              .arg(QString::number(100 * point.lost, 'f', 2), toQt(groupedDigits(point.fixed)),
                   toQt(groupedDigits(point.broken)), QString::number(point.pValue, 'g', 2))
        : toQt(point.refusal);
    return toQt(m_sweep->paths[*index]) + '\n' + facts;
}

void SweepPlot::applyPalette()
{
    ThemedPlot::applyPalette();
    QColor faint = palette().color(QPalette::Text);
    faint.setAlpha(22);
    m_shade->setBrush(faint);
    yAxis->grid()->setPen(QPen(faint));
    yAxis->grid()->setZeroLinePen(QPen(palette().color(QPalette::Mid)));
    yAxis->grid()->setVisible(true);
}

void SweepPlot::keyPressEvent(QKeyEvent* event)
{
    if (event->key() != Qt::Key_Left && event->key() != Qt::Key_Right) {
        ThemedPlot::keyPressEvent(event);
        return;
    }
    const size_t next = m_current ? *m_current + (event->key() == Qt::Key_Right ? 1 : -1) : 0;
    if (m_sweep && next < m_sweep->points.size())
        emit chosen(next);
}

void SweepPlot::mousePressEvent(QMouseEvent* event)
{
    m_pressedAt = event->pos();
    ThemedPlot::mousePressEvent(event);
}

void SweepPlot::mouseReleaseEvent(QMouseEvent* event)
{
    ThemedPlot::mouseReleaseEvent(event);
    const bool isClick = event->button() == Qt::LeftButton
        && (event->pos() - m_pressedAt).manhattanLength() < QApplication::startDragDistance();
    if (const auto index = pointAt(event->pos()); index && isClick)
        emit chosen(*index);
}

void SweepPlot::mouseDoubleClickEvent(QMouseEvent* /*event*/)
{
    m_pressedAt = {}; // its release is no click on what has moved under the pointer
    showAll();
}

std::optional<size_t> SweepPlot::pointAt(const QPoint& position) const
{
    const double index = std::round(xAxis->pixelToCoord(position.x()));
    if (!m_sweep || !axisRect()->rect().contains(position) || index < 0
        || index >= double(m_sweep->points.size()))
        return std::nullopt;
    return size_t(index);
}

} // namespace moduscope
