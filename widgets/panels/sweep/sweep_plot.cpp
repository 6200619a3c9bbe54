#include "widgets/panels/sweep/sweep_plot.h"

#include "model/document/convert.h"
#include "widgets/panels/sweep/sweep_text.h"
#include "widgets/plots/index_ticker.h"

namespace moduscope {

SweepPlot::SweepPlot(QWidget* parent)
    : PointPlot(parent)
    , m_clear(new QCPBars(xAxis, yAxis))
    , m_noisy(new QCPBars(xAxis, yAxis))
    , m_refused(addGraph())
{
    setObjectName("sweepPlot");
    setAccessibleName(tr("The cost at each module"));

    m_clear->setPen(QPen(teal));
    m_clear->setBrush(teal);
    m_noisy->setPen(QPen(teal, 2)); // wide enough to show a loss of 0
    m_noisy->setBrush(Qt::NoBrush);
    m_refused->setLineStyle(QCPGraph::lsNone);
    m_refused->setScatterStyle(
        QCPScatterStyle(QCPScatterStyle::ssCross, QPen(QColor(0x8a8a8a), 1.5), Qt::NoBrush, 8));
    PointPlot::applyPalette();
}

void SweepPlot::setSweep(const std::shared_ptr<const Sweep>& sweep)
{
    constexpr double significance = 0.05;
    const bool keepsZoom = m_sweep && m_sweep->paths == sweep->paths;
    m_sweep = sweep;
    yAxis->setLabel(costTitle(*sweep));
    m_clear->data()->clear();
    m_noisy->data()->clear();
    m_refused->data()->clear();
    // At least a point, so that one sample in thousands does not fill the plot.
    QCPRange range(0, 1);
    double key = 0;
    for (const Sweep::Point& point : sweep->points) {
        const double cost =
            point.isMeasured() && std::isfinite(sweep->costOf(point)) ? sweep->costOf(point) : 0;
        if (point.isMeasured())
            (point.pValue < significance ? m_clear : m_noisy)->addData(key, cost);
        else
            m_refused->addData(key, 0);
        range.expand(cost);
        ++key;
    }
    yAxis->setRange(range.lower - range.size() / 20, range.upper + range.size() / 20);
    if (!keepsZoom) {
        IndexTicker::install(*xAxis, toQt(sweep->paths));
        showAll();
    }
    replotSoon();
}

void SweepPlot::setCurrent(std::optional<size_t> index)
{
    if (index && index != m_current)
        bringIntoView(*index);
    m_current = index;
    shade().data()->clear();
    if (index)
        shade().addData(double(*index), 1);
    replotSoon();
}

void SweepPlot::showAll()
{
    xAxis->setRange(-0.6, double(m_sweep ? m_sweep->paths.size() : 1) - 0.4);
    replotSoon();
}

QString SweepPlot::describeAt(const QPoint& position) const
{
    const std::optional<size_t> index = pointAt(position);
    return index ? pointText(*m_sweep, *index) : QString();
}

} // namespace moduscope
