#include "widgets/freeze_plan/probe_plot.h"

#include "model/document/convert.h"

#include <algorithm>
#include <cmath>

namespace moduscope {
namespace {

QString percentText(double share)
{
    return QString::number(100 * share, 'f', 1) + '%';
}

} // namespace

ProbePlot::ProbePlot(QWidget* parent)
    : ThemedPlot(parent)
    , m_shade(new QCPBars(xAxis, yAxis2))
    , m_curve(addGraph())
    , m_intervals(new QCPErrorBars(xAxis, yAxis))
    , m_chance(new QCPItemStraightLine(this))
    , m_chanceLabel(new QCPItemText(this))
    , m_suggested(new QCPItemText(this))
    , m_names(new QCPAxisTickerText)
{
    setObjectName("probePlot");
    setAccessibleName(tr("Held-out accuracy of the probe at each depth"));
    setFocusPolicy(Qt::StrongFocus);
    axisRect()->setRangeDrag(Qt::Horizontal);
    axisRect()->setRangeZoom(Qt::Horizontal);
    xAxis->setLabel(tr("Depth"));
    xAxis->setLabelPadding(0);
    xAxis->setTicker(m_names);
    xAxis->setTickLabelRotation(-45);
    yAxis->setLabel(tr("Held-out accuracy, %"));
    yAxis2->setRange(0, 1); // hidden, for the shade
    m_shade->setWidth(1);
    m_shade->setPen(Qt::NoPen);

    const QColor teal(0x21918c);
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
    for (size_t index = 0; index < count(); ++index) {
        const ConfusionMatrix& matrix = study.probes[index].heldOut.matrix;
        const double accuracy = matrix.accuracy();
        const auto [low, high] = matrix.accuracyInterval();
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
    if (probe && !xAxis->range().contains(double(*probe)))
        xAxis->moveRange(double(*probe) - xAxis->range().center());
    m_current = probe;
    m_shade->data()->clear();
    if (probe)
        m_shade->addData(double(*probe), 1);
    replot(rpQueuedReplot);
}

void ProbePlot::showAll()
{
    xAxis->setRange(-0.5, double(std::max<size_t>(1, count())) - 0.5);
    replot(rpQueuedReplot);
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
    for (size_t index = 0; index < count(); index += stride) {
        // Blocks differ at the end of their paths.
        m_names->addTick(double(index),
                         metrics.elidedText(toQt(m_result->study.probes[index].cut.title()),
                                            Qt::ElideLeft, viewport().height() / 3));
    }
}

QString ProbePlot::describeAt(const QPoint& position) const
{
    const std::optional<size_t> index = probeAt(position);
    if (!index)
        return {};
    const Probe& probe = m_result->study.probes[*index];
    const auto [low, high] = probe.heldOut.matrix.accuracyInterval();
    return tr("%1\nHeld out: %2 (95% interval %3 to %4)\nTraining: %5, from %6")
        .arg(toQt(probe.cut.title()), percentText(probe.heldOut.matrix.accuracy()),
             percentText(low), percentText(high), percentText(probe.trainingAccuracy),
             toQt(counted(probe.features, "feature")));
}

void ProbePlot::applyPalette()
{
    ThemedPlot::applyPalette();
    QColor ink = palette().color(QPalette::Text);
    m_suggested->setColor(ink);
    ink.setAlpha(170);
    m_chance->setPen(QPen(ink, 1, Qt::DashLine));
    m_chanceLabel->setColor(ink);
    ink.setAlpha(22);
    m_shade->setBrush(ink);
    yAxis->grid()->setPen(QPen(ink));
    yAxis->grid()->setZeroLinePen(Qt::NoPen);
    yAxis->grid()->setVisible(true);
}

void ProbePlot::keyPressEvent(QKeyEvent* event)
{
    if (event->key() != Qt::Key_Left && event->key() != Qt::Key_Right) {
        ThemedPlot::keyPressEvent(event);
        return;
    }
    const size_t next = m_current ? *m_current + (event->key() == Qt::Key_Right ? 1 : -1) : 0;
    if (next < count())
        emit chosen(next);
}

void ProbePlot::mouseDoubleClickEvent(QMouseEvent* /*event*/)
{
    m_pressedAt = {}; // its release is no click on what has moved under the pointer
    showAll();
}

void ProbePlot::mousePressEvent(QMouseEvent* event)
{
    m_pressedAt = event->pos();
    ThemedPlot::mousePressEvent(event);
}

void ProbePlot::mouseReleaseEvent(QMouseEvent* event)
{
    ThemedPlot::mouseReleaseEvent(event);
    const bool isClick = event->button() == Qt::LeftButton
        && (event->pos() - m_pressedAt).manhattanLength() < QApplication::startDragDistance();
    if (const auto index = probeAt(event->pos()); index && isClick)
        emit chosen(*index);
}

std::optional<size_t> ProbePlot::probeAt(const QPoint& position) const
{
    const double index = std::round(xAxis->pixelToCoord(position.x()));
    if (!axisRect()->rect().contains(position) || index < 0 || index >= double(count()))
        return std::nullopt;
    return size_t(index);
}

} // namespace moduscope
