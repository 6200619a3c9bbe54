#include "widgets/panels/probes/probe_plot.h"

#include "model/document/convert.h"
#include "model/document/fixed_text.h"

#include <algorithm>
#include <cmath>

namespace moduscope {

ProbePlot::ProbePlot(QWidget* parent)
    : PointPlot(parent)
    , m_curve(addGraph())
    , m_intervals(new QCPErrorBars(xAxis, yAxis))
    , m_chance(new QCPItemStraightLine(this))
    , m_chanceLabel(new QCPItemText(this))
    , m_suggested(new QCPItemText(this))
    , m_names(new QCPAxisTickerText)
{
    setObjectName("probePlot");
    setAccessibleName(tr("Held-out accuracy of the probe at each depth"));
    xAxis->setLabel(tr("Depth"));
    xAxis->setLabelPadding(0);
    xAxis->setTicker(m_names);
    xAxis->setTickLabelRotation(-45);
    yAxis->setLabel(tr("Held-out accuracy, %"));

    m_curve->setPen(QPen(teal, 2));
    m_curve->setScatterStyle(QCPScatterStyle(QCPScatterStyle::ssDisc, 7));
    m_intervals->setDataPlottable(m_curve);
    m_intervals->setPen(QPen(teal, 1.5));
    m_intervals->setSymbolGap(0);
    m_chanceLabel->position->setTypeX(QCPItemPosition::ptAxisRectRatio);
    m_chanceLabel->setPositionAlignment(Qt::AlignRight | Qt::AlignBottom);
    m_chanceLabel->setFont(font());
    m_suggested->setFont(font());
    m_suggested->setText(tr("suggested\n★"));
    m_suggested->setPositionAlignment(Qt::AlignHCenter | Qt::AlignBottom);
    m_suggested->setClipToAxisRect(false);
    // Room for that label over a perfect score at the last stage.
    axisRect()->setMinimumMargins(
        {2, 2 * fontMetrics().height(), fontMetrics().horizontalAdvance(tr("suggested")) / 3, 2});
    ProbePlot::applyPalette();
}

void ProbePlot::setResult(const ProbeResultPtr& result)
{
    m_result = result;
    m_curve->data()->clear();
    m_intervals->data()->clear();
    if (!result)
        return;
    const ProbeStudy& study = result->study;
    const double chance = 100 * study.chance;
    QCPRange range(chance, chance);
    for (size_t index = 0; index < pointCount(); ++index) {
        const Evaluation& heldOut = study.probes[index].heldOut;
        const double accuracy = heldOut.matrix.accuracy();
        const auto [low, high] = heldOut.accuracyInterval;
        m_curve->addData(double(index), 100 * accuracy);
        m_intervals->addData(100 * (accuracy - low), 100 * (high - accuracy));
        range.expand(QCPRange(100 * low, 100 * high));
        if (study.suggestion.probe == index)
            m_suggested->position->setCoords(double(index), 100 * high);
    }
    m_chance->point1->setCoords(0, chance);
    m_chance->point2->setCoords(1, chance);
    m_chanceLabel->position->setCoords(0.99, chance);
    m_chanceLabel->setText(tr("chance, %1").arg(percentText(study.chance)));
    yAxis->setRange(std::max(range.lower - 5, -1.0), std::min(range.upper + 5, 101.0));
    showAll();
}

void ProbePlot::setCurrent(std::optional<size_t> probe)
{
    if (probe)
        bringIntoView(*probe);
    m_current = probe;
    shade().data()->clear();
    if (probe)
        shade().addData(double(*probe), 1);
    replotSoon();
}

void ProbePlot::showAll()
{
    xAxis->setRange(-0.5, double(std::max<size_t>(1, pointCount())) - 0.5);
    replotSoon();
}

void ProbePlot::adjustLayout()
{
    const std::optional<size_t> suggested =
        m_result ? m_result->study.suggestion.probe : std::nullopt;
    m_suggested->setVisible(suggested && xAxis->range().contains(double(*suggested)));

    const QFontMetrics metrics(xAxis->tickLabelFont());
    const double room = 1.15 * metrics.height();
    const auto stride = std::max<size_t>(
        1, size_t(std::ceil(xAxis->range().size() * room / std::max(1, axisRect()->width()))));
    m_names->clear();
    for (size_t index = 0; index < pointCount(); index += stride) {
        // Blocks differ at the end of their paths.
        m_names->addTick(double(index),
                         metrics.elidedText(toQt(m_result->study.probes[index].cut.title()),
                                            Qt::ElideLeft, viewport().height() / 3));
    }
}

QString ProbePlot::describeAt(const QPoint& position) const
{
    const std::optional<size_t> index = pointAt(position);
    if (!index)
        return {};
    const Probe& probe = m_result->study.probes[*index];
    const auto [low, high] = probe.heldOut.accuracyInterval;
    return tr("%1\nHeld out: %2 (95% interval %3 to %4)\nTraining: %5, from %6")
        .arg(toQt(probe.cut.title()), percentText(probe.heldOut.matrix.accuracy()),
             percentText(low), percentText(high), percentText(probe.trainingAccuracy),
             toQt(counted(probe.features, "feature")));
}

void ProbePlot::applyPalette()
{
    PointPlot::applyPalette();
    QColor ink = palette().color(QPalette::Text);
    m_suggested->setColor(ink);
    ink.setAlpha(170);
    m_chance->setPen(QPen(ink, 1, Qt::DashLine));
    m_chanceLabel->setColor(ink);
    yAxis->grid()->setZeroLinePen(Qt::NoPen);
}

} // namespace moduscope
