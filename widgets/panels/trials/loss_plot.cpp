#include "widgets/panels/trials/loss_plot.h"

#include "model/document/short_count.h"
#include "widgets/plots/index_ticker.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace moduscope {
namespace {

void fill(QCPGraph& graph, const std::vector<double>& losses)
{
    QVector<QCPGraphData> points;
    points.reserve(std::ssize(losses));
    for (const double loss : losses)
        points.append(
            {double(points.size() + 1), std::isfinite(loss) ? withinPlotLimits(loss) : qQNaN()});
    graph.data()->set(points, true);
    graph.setScatterStyle(losses.size() == 1 ? QCPScatterStyle::ssDisc : QCPScatterStyle::ssNone);
}

} // namespace

LossPlot::LossPlot(QWidget* parent)
    : ThemedPlot(parent)
    , m_live(addGraph())
{
    setObjectName("lossPlot");
    setAccessibleName(tr("Training loss at each step"));
    xAxis->setLabel(tr("Step"));
    yAxis->setLabel(tr("Training loss"));
    IndexTicker::install(*xAxis, {});
    legend->setFont(font());
    legend->setBorderPen(Qt::NoPen);
    legend->setRowSpacing(0);
    LossPlot::applyPalette();
}

void LossPlot::setTrials(const std::vector<TuningTrial>& trials)
{
    for (const Curve& curve : m_curves)
        removeGraph(curve.graph);
    m_curves.clear();
    for (const TuningTrial& trial : trials) {
        QCPGraph* graph = addGraph();
        graph->setName(tr("Run %1, %2 trainable")
                           .arg(trial.run->number)
                           .arg(shortCount(trial.tuning->trainableParameters)));
        fill(*graph, trial.tuning->losses);
        m_curves.push_back({trial.run->number, graph});
    }
    restyle();
    showAll();
}

void LossPlot::setCurrent(const RunPtr& run)
{
    m_current = run ? run->number : 0;
    restyle();
}

void LossPlot::setLive(const std::vector<double>& losses, int64_t plannedSteps, const QString& name)
{
    m_plannedSteps = plannedSteps;
    m_live->setName(name);
    fill(*m_live, losses);
    restyle();
    showAll();
}

void LossPlot::restyle()
{
    const std::array<QRgb, 4> colours = {teal.rgb(), 0xd9730d, 0x8a63d2, 0x3b82d6};
    constexpr std::array dashes = {Qt::SolidLine, Qt::DashLine, Qt::DotLine};
    constexpr size_t mostInLegend = 6;
    const bool isLive = !m_live->data()->isEmpty();
    legend->clearItems();
    for (size_t index = 0; index < m_curves.size(); ++index) {
        const auto& [run, graph] = m_curves[index];
        const bool isInFront = !isLive && run == m_current;
        QColor colour(colours.at(size_t(run - 1) % colours.size()));
        colour.setAlpha(isInFront ? 255 : 150);
        graph->setPen(QPen(colour, isInFront ? 2 : 1, dashes.at(size_t(run - 1) % dashes.size())));
        if (isInFront || index + mostInLegend >= m_curves.size())
            graph->addToLegend();
    }
    m_live->setPen(QPen(palette().color(QPalette::Text), 1));
    if (isLive)
        m_live->addToLegend();
    legend->setVisible(legend->itemCount() > 0);
    replotSoon();
}

void LossPlot::showAll()
{
    double steps = double(m_plannedSteps);
    double highest = 0;
    double highestEnd = 0;
    for (int index = 0; index < graphCount(); ++index) {
        bool isFound = false;
        const QCPRange range = graph(index)->getValueRange(isFound);
        steps = std::max<double>(steps, graph(index)->dataCount());
        highest = std::max(highest, isFound ? range.upper : 0);
        if (const int count = graph(index)->dataCount(); count > 0)
            highestEnd = std::max(highestEnd, graph(index)->dataMainValue(count - 1));
    }
    // In the corner that the curves leave free.
    axisRect()->insetLayout()->setInsetAlignment(
        0, Qt::AlignRight | (highestEnd > 0.6 * highest ? Qt::AlignBottom : Qt::AlignTop));
    xAxis->setRange(0, std::max(steps, 1.0) * 1.02);
    yAxis->setRange(0, highest > 0 ? highest * 1.05 : 1);
    replotSoon();
}

QString LossPlot::describeAt(const QPoint& position) const
{
    const double step = std::round(xAxis->pixelToCoord(position.x()));
    QStringList lines;
    for (int index = 0; index < graphCount(); ++index) {
        const QCPGraph& curve = *graph(index);
        if (step >= 1 && step <= curve.dataCount())
            lines.append(curve.name() + ": "
                         + QString::number(curve.dataMainValue(int(step) - 1), 'g', 4));
    }
    if (lines.isEmpty() || !axisRect()->rect().contains(position))
        return {};
    return tr("Step %1").arg(int64_t(step)) + '\n' + lines.join('\n');
}

void LossPlot::applyPalette()
{
    ThemedPlot::applyPalette();
    QColor ground = palette().color(QPalette::Base);
    ground.setAlpha(200);
    legend->setBrush(ground);
    legend->setTextColor(palette().color(QPalette::Text));
    QColor faint = palette().color(QPalette::Text);
    faint.setAlpha(22);
    yAxis->grid()->setPen(QPen(faint));
    yAxis->grid()->setZeroLinePen(Qt::NoPen);
    yAxis->grid()->setVisible(true);
    restyle();
}

void LossPlot::mouseDoubleClickEvent(QMouseEvent* /*event*/)
{
    showAll();
}

} // namespace moduscope
