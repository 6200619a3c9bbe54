#include "widgets/plots/unit_plot.h"

namespace moduscope {
namespace {

/// A curve along an edge would hide behind the axis.
constexpr double rim = 0.02;

} // namespace

UnitPlot::UnitPlot(const QString& xTitle, const QString& yTitle, Shape shape, QWidget* parent)
    : ThemedPlot(parent)
    , m_title(new QCPTextElement(this, {}, font()))
    , m_reference(addGraph())
    , m_graph(addGraph())
{
    setMinimumHeight(150);
    plotLayout()->insertRow(0);
    plotLayout()->addElement(0, 0, m_title);
    plotLayout()->setRowSpacing(0);
    xAxis->setLabel(xTitle);
    yAxis->setLabel(yTitle);
    m_graph->setPen(QPen(QColor(0x21, 0x91, 0x8c), 2));
    m_graph->setLineStyle(shape == Shape::Steps ? QCPGraph::lsStepRight : QCPGraph::lsLine);
    if (shape == Shape::Dots)
        m_graph->setScatterStyle(QCPScatterStyle(QCPScatterStyle::ssDisc, 7));
    for (QCPAxis* axis : {xAxis, yAxis}) {
        connect(axis, qOverload<const QCPRange&>(&QCPAxis::rangeChanged), this,
                [axis](const QCPRange& range) {
                    if (const QCPRange inside = range.bounded(-rim, 1 + rim); inside != range)
                        axis->setRange(inside);
                });
    }
    UnitPlot::applyPalette();
    showAll();
}

void UnitPlot::setCurve(Curve curve)
{
    m_curve = std::move(curve);
    m_title->setText(m_curve.title);
    setAccessibleName(m_curve.title);
    m_graph->setData(m_curve.x, m_curve.y, /*alreadySorted=*/true);
    m_reference->setData({0, 1}, {m_curve.referenceStart, m_curve.referenceEnd});
    m_reference->setVisible(!m_curve.x.isEmpty());
    replotSoon();
}

QString UnitPlot::describeAt(const QPoint& position) const
{
    double least = 30;
    qsizetype nearest = -1;
    for (qsizetype point = 0; point < m_curve.x.size(); ++point) {
        const QPointF pixel = m_graph->coordsToPixels(m_curve.x[point], m_curve.y[point]);
        if (const double distance = (pixel - position).manhattanLength(); distance <= least) {
            least = distance;
            nearest = point;
        }
    }
    return nearest < 0 ? QString() : m_curve.describe(nearest);
}

void UnitPlot::applyPalette()
{
    ThemedPlot::applyPalette();
    m_title->setTextColor(palette().color(QPalette::Text));
    m_reference->setPen(QPen(palette().color(QPalette::PlaceholderText), 1, Qt::DashLine));
}

void UnitPlot::mouseDoubleClickEvent(QMouseEvent* /*event*/)
{
    showAll();
}

void UnitPlot::showAll()
{
    xAxis->setRange(-rim, 1 + rim);
    yAxis->setRange(-rim, 1 + rim);
    replotSoon();
}

} // namespace moduscope
