#include "widgets/plots/heat_map.h"

#include "widgets/common/colour_map.h"

#include <cmath>

namespace moduscope {

class HeatMap::Overlay : public QCPLayerable {
public:
    explicit Overlay(HeatMap& plot)
        : QCPLayerable(&plot)
        , m_plot(plot)
    {
    }

protected:
    QRect clipRect() const override { return m_plot.axisRect()->rect(); }
    void applyDefaultAntialiasingHint(QCPPainter* painter) const override
    {
        painter->setAntialiasing(false);
    }
    void draw(QCPPainter* painter) override { m_plot.drawOverlay(*painter); }

private:
    HeatMap& m_plot;
};

HeatMap::HeatMap(QWidget* parent)
    : ThemedPlot(parent)
    , m_map(new QCPColorMap(xAxis, yAxis))
    , m_colourBar(new QCPColorScale(this))
{
    new Overlay(*this); // the plot owns it
    plotLayout()->addElement(0, 1, m_colourBar);
    auto* margins = new QCPMarginGroup(this);
    axisRect()->setMarginGroup(QCP::msTop | QCP::msBottom, margins);
    m_colourBar->setMarginGroup(QCP::msTop | QCP::msBottom, margins);
    plotLayout()->setAutoMargins(QCP::msNone);
    m_colourBar->setBarWidth(14);
    m_colourBar->setRangeDrag(false);
    m_colourBar->setRangeZoom(false);
    m_map->setColorScale(m_colourBar);
    setColours({});
    m_map->setInterpolate(false);
    yAxis->setRangeReversed(true);
    HeatMap::applyPalette();

    const auto confine = [this](QCPAxis* axis, const int64_t* cells) {
        connect(axis, qOverload<const QCPRange&>(&QCPAxis::rangeChanged), this,
                [axis, cells](const QCPRange& range) {
                    const QCPRange inside =
                        range.bounded(-0.5, double(std::max<int64_t>(1, *cells)) - 0.5);
                    if (inside != range)
                        axis->setRange(inside);
                });
    };
    confine(xAxis, &m_grid.columns);
    confine(yAxis, &m_grid.rows);
    connect(this, &QCustomPlot::afterLayout, this, &HeatMap::fillView);
}

void HeatMap::setGrid(Grid grid, std::optional<QCPRange> range)
{
    const bool sameSize = grid.rows == m_grid.rows && grid.columns == m_grid.columns;
    m_grid = std::move(grid);
    m_rows = m_columns = {.step = 0}; // no span has that, so the view is filled anew
    // Hard edges would hide the picture, but between tiles smoothing would blur the gaps.
    m_map->setInterpolate(!m_grid.backdrop.isNull() && m_grid.tiles.size() == 1);
    const QCPRange span = range ? *range : finiteRange();
    // An empty range is refused, which would leave the previous one.
    const double padding = span.size() == 0 ? std::max(1.0, std::abs(span.lower)) / 2 : 0;
    m_map->setDataRange(QCPRange(span.lower - padding, span.upper + padding));
    if (!sameSize)
        resetZoom();
    replotSoon();
}

void HeatMap::setColours(const ColourMap& colours)
{
    if (std::exchange(m_colours, colours) == colours)
        return;
    QCPColorGradient gradient;
    for (const auto& [fraction, colour] : colours.stops())
        gradient.setColorStopAt(fraction, colour);
    gradient.setLevelCount(colours.boostsFaint ? 4001 : 351); // odd, so that 0 has a level
    gradient.setNanHandling(QCPColorGradient::nhNanColor);
    gradient.setNanColor(Qt::magenta);
    m_map->setGradient(gradient);
}

void HeatMap::resetZoom()
{
    xAxis->setRange(-0.5, double(m_grid.columns) - 0.5);
    yAxis->setRange(-0.5, double(m_grid.rows) - 0.5);
    replotSoon();
}

QCPRange HeatMap::finiteRange() const
{
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
    for (int64_t row = 0; row < m_grid.rows; ++row) {
        for (int64_t column = 0; column < m_grid.columns; ++column) {
            if (const double value = m_grid.value({row, column}).value_or(NAN);
                std::isfinite(value)) {
                low = std::min(low, value);
                high = std::max(high, value);
            }
        }
    }
    return low > high ? QCPRange(0, 1) : QCPRange(low, high);
}

void HeatMap::adjustLayout()
{
    const QSize room = axisRect()->size().grownBy(plotLayout()->margins());
    QSize spare(0, 0);
    if (m_squareCells && m_grid.rows > 0 && m_grid.columns > 0 && !room.isEmpty())
        spare =
            room - QSizeF(m_grid.columns, m_grid.rows).scaled(room, Qt::KeepAspectRatio).toSize();
    // The plot stays at the top, beside whatever lists the same rows.
    const QMargins margins(spare.width() / 2, 0, spare.width() / 2, spare.height());
    if (margins == plotLayout()->margins())
        return;
    plotLayout()->setMargins(margins);
    plotLayout()->update(QCPLayoutElement::upLayout);
}

std::optional<HeatMap::Cell> HeatMap::cellAt(const QPoint& position) const
{
    const Cell cell{std::llround(yAxis->pixelToCoord(position.y())),
                    std::llround(xAxis->pixelToCoord(position.x()))};
    if (!axisRect()->rect().contains(position) || cell.row < 0 || cell.row >= m_grid.rows
        || cell.column < 0 || cell.column >= m_grid.columns)
        return std::nullopt;
    return cell;
}

QPointF HeatMap::centreOf(Cell cell) const
{
    return {xAxis->coordToPixel(double(cell.column)), yAxis->coordToPixel(double(cell.row))};
}

QString HeatMap::describeAt(const QPoint& position) const
{
    const std::optional<Cell> cell = cellAt(position);
    return cell && m_grid.value(*cell) ? m_grid.describe(*cell) : QString();
}

void HeatMap::applyPalette()
{
    ThemedPlot::applyPalette();
    styleAxis(*m_colourBar->axis());
}

void HeatMap::mouseDoubleClickEvent(QMouseEvent* event)
{
    const bool isZoomed = xAxis->range().size() < double(m_grid.columns) * 0.999
        || yAxis->range().size() < double(m_grid.rows) * 0.999;
    if (isZoomed)
        resetZoom();
    else if (const std::optional<Cell> cell = cellAt(event->pos()))
        emit cellActivated(*cell);
}

} // namespace moduscope
