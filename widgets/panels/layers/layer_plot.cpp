#include "widgets/panels/layers/layer_plot.h"

#include "widgets/panels/layers/layer_axes.h"

#include <cmath>

namespace moduscope {

using Style = LayerSeries::Style;

LayerPlot::LayerPlot(QWidget* parent)
    : PointPlot(parent)
    , m_bars(new QCPBars(xAxis, yAxis))
    , m_low(addGraph())
    , m_high(addGraph())
{
    setAccessibleName(tr("Plot across the layers"));
    axisRect()->setMinimumMargins({80, 6, 12, 6});
    shade().setAntialiased(false);

    m_bars->setBrush(teal);
    m_bars->setPen(QPen(teal));
    m_low->setPen(Qt::NoPen);
    m_high->setPen(Qt::NoPen);
    m_high->setBrush(QColor(teal.red(), teal.green(), teal.blue(), 70));
    m_high->setChannelFillGraph(m_low);

    const auto addMark = [&](Mark mark, const QString& name, QCPScatterStyle::ScatterShape shape,
                             const QColor& colour, double size = 7) {
        QCPGraph* graph = m_marks.at(mark) = addGraph(xAxis, mark < Zero ? yAxis : yAxis2);
        graph->setName(name);
        graph->setPen(QPen(colour));
        graph->setLineStyle(mark == Plain ? QCPGraph::lsLine : QCPGraph::lsNone);
        graph->setScatterStyle(QCPScatterStyle(shape, QPen(colour, 1.5), Qt::NoBrush, size));
        graph->setAdaptiveSampling(false);
    };
    addMark(Plain, {}, QCPScatterStyle::ssDisc, teal, 4);
    addMark(Trainable, tr("trainable"), QCPScatterStyle::ssDisc, 0xe07b10);
    addMark(Frozen, tr("frozen"), QCPScatterStyle::ssSquare, 0x3f8fd2);
    addMark(Zero, tr("exactly 0"), QCPScatterStyle::ssTriangleInverted, 0x8a8a8a);
    addMark(Absent, {}, QCPScatterStyle::ssCross, 0x8a8a8a);
    addMark(NonFinite, tr("NaN or infinity"), QCPScatterStyle::ssStar, 0xe020c0, 13);

    // Above the data, where it hides none. Alone in its row, it would limit the plot's width.
    auto* legendRow = new QCPLayoutGrid;
    plotLayout()->insertRow(0);
    plotLayout()->addElement(0, 0, legendRow);
    legendRow->addElement(0, 0, legend);
    legendRow->addElement(0, 1, new QCPLayoutElement(this));
    legendRow->setColumnStretchFactor(0, 0.001);
    legendRow->setMinimumSize(0, fontMetrics().height() + 8);
    plotLayout()->setRowStretchFactor(0, 0.001);
    legend->setFillOrder(QCPLegend::foColumnsFirst);
    legend->setBorderPen(Qt::NoPen);
    legend->setBrush(Qt::NoBrush);
    legend->setMargins({80, 4, 0, 0});
    legend->setVisible(true);
    LayerPlot::applyPalette();
    connect(xAxis, qOverload<const QCPRange&>(&QCPAxis::rangeChanged), this,
            [this](const QCPRange& shown) {
                constexpr double mostDiscs = 500; // the line still passes through all
                m_marks[Plain]->setScatterSkip(int(std::min(shown.size(), 1e6) / mostDiscs));
                fitValues(*yAxis, m_series, shown);
            });
}

void LayerPlot::setSeries(LayerSeries series)
{
    const bool keepsZoom = series.points.size() == m_series.points.size();
    m_series = std::move(series);
    if (!keepsZoom)
        m_current.reset();
    m_bars->data()->clear();
    for (int index = 0; index < graphCount(); ++index)
        graph(index)->data()->clear();
    for (size_t index = 0; index < m_series.points.size(); ++index)
        addPoint(double(index), m_series.points[index]);
    nameTicks(*xAxis, m_series);
    yAxis->setLabel(m_series.quantity);
    fitValues(*yAxis, m_series, xAxis->range());
    showLegend();
    if (!keepsZoom)
        showAll();
    setFocusPath(m_focus);
}

void LayerPlot::addPoint(double key, const LayerSeries::Point& point)
{
    constexpr double top = 0.98;
    constexpr double bottom = 0.02;
    if (point.hasNonFinite || !point.value)
        m_marks.at(point.hasNonFinite ? NonFinite : Absent)->addData(key, top);
    const double value = withinPlotLimits(point.value.value_or(qQNaN()));
    const bool isOffScale = m_series.style == Style::Logarithmic && value == 0;
    if (isOffScale)
        m_marks[Zero]->addData(key, bottom);
    if (isOffScale || !std::isfinite(value)) {
        m_marks[Plain]->addData(key, qQNaN()); // breaks the line
    } else if (m_series.style == Style::Bars) {
        m_bars->addData(key, value);
    } else {
        m_marks.at(!point.isFrozen       ? Plain
                       : *point.isFrozen ? Frozen
                                         : Trainable)
            ->addData(key, value);
        if (m_series.style == Style::Line)
            widenBand(key, withinPlotLimits(value - point.spread),
                      withinPlotLimits(value + point.spread));
    }
}

void LayerPlot::widenBand(double key, double low, double high)
{
    // Filling a band with thousands of teeth takes a second, so neighbours share one.
    constexpr size_t mostTeeth = 300;
    const size_t step = m_series.points.size() / mostTeeth;
    if (m_low->dataCount() > 0 && key - std::prev(m_low->data()->end())->key <= double(step)) {
        double& lowest = std::prev(m_low->data()->end())->value;
        double& highest = std::prev(m_high->data()->end())->value;
        lowest = std::min(lowest, low);
        highest = std::max(highest, high);
        return;
    }
    m_low->addData(key, low);
    m_high->addData(key, high);
}

void LayerPlot::showAll()
{
    xAxis->setRange(-1, double(m_series.points.size()));
    replotSoon();
}

void LayerPlot::showLegend()
{
    m_marks[Absent]->setName(m_series.absence);
    legend->clearItems();
    for (QCPGraph* marks : m_marks) {
        if (marks != m_marks[Plain] && marks->dataCount() > 0)
            marks->addToLegend();
    }
}

void LayerPlot::setFocusPath(const QString& path)
{
    m_focus = path;
    if (m_current && m_series.points[*m_current].path != path)
        m_current.reset();
    shade().data()->clear();
    const QString prefix = path + '.';
    for (size_t index = 0; index < m_series.points.size(); ++index) {
        const QString& own = m_series.points[index].path;
        if (own == path || own.startsWith(prefix))
            shade().addData(double(index), 1);
        if (own == path && !m_current)
            m_current = index;
    }
    replotSoon();
}

QString LayerPlot::currentText() const
{
    if (!m_current)
        return {};
    const LayerSeries::Point& point = m_series.points[*m_current];
    return point.name + ": " + point.text();
}

QString LayerPlot::describeAt(const QPoint& position) const
{
    const auto index = pointAt(position);
    return index ? m_series.points[*index].name + '\n' + m_series.points[*index].text() : "";
}

void LayerPlot::applyPalette()
{
    PointPlot::applyPalette();
    legend->setTextColor(palette().color(QPalette::Text));
}

void LayerPlot::choose(size_t point)
{
    m_current = point;
    emit chosen(m_series.points[point].path);
}

} // namespace moduscope
