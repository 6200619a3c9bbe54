#include "widgets/plots/tensor_view.h"

#include "model/document/convert.h"
#include "widgets/common/plain_text.h"
#include "widgets/plots/heat_map.h"
#include "widgets/plots/index_ticker.h"

#include <cmath>

namespace moduscope {
namespace {

QString describeValue(const Mosaic& mosaic, int64_t index)
{
    constexpr int floatDigits = 9;
    return toQt(shapeText(mosaic.positionOf(index))) + " = "
        + QString::number(mosaic.values[index], 'g', floatDigits);
}

} // namespace

class BarPlot : public ThemedPlot {
public:
    BarPlot()
        : m_bars(new QCPBars(xAxis, yAxis))
    {
        axisRect()->setRangeDrag(Qt::Horizontal);
        axisRect()->setRangeZoom(Qt::Horizontal);
        yAxis->setLabel(TensorView::tr("Value"));
        const QColor teal(0x21918c);
        m_bars->setBrush(teal);
        m_bars->setPen(QPen(teal)); // keeps bars narrower than a pixel visible
    }

    void setVector(const std::shared_ptr<const Mosaic>& vector, const QStringList& names)
    {
        m_vector = vector;
        m_names = names.size() == std::ssize(vector->values) ? names : QStringList();
        IndexTicker::install(*xAxis, m_names);
        xAxis->setLabel(m_names.isEmpty() ? TensorView::tr("Index") : TensorView::tr("Class"));
        QVector<double> keys;
        QVector<double> heights;
        for (const float value : vector->values) {
            keys.append(double(keys.size()));
            heights.append(std::isfinite(value) ? value : 0);
        }
        m_bars->setData(keys, heights, /*alreadySorted=*/true);
        const double low = std::min(0.0, std::ranges::min(heights));
        const double high = std::ranges::max(heights);
        const double margin = high > low ? (high - low) / 20 : 1;
        // Hanging from zero, the best of all-negative logits would be the shortest bar.
        m_bars->setBaseValue(high < 0 ? low - margin : 0);
        for (QCPBarsData& bar : *m_bars->data())
            bar.value -= m_bars->baseValue();
        yAxis->setRange(low - margin, high + margin);
        resetZoom();
    }

    QString describeAt(const QPoint& position) const override
    {
        const int64_t index = std::llround(xAxis->pixelToCoord(position.x()));
        if (!m_vector || index < 0 || index >= std::ssize(m_vector->values))
            return {};
        return (m_names.value(index) + ' ' + describeValue(*m_vector, index)).trimmed();
    }

protected:
    void mouseDoubleClickEvent(QMouseEvent* /*event*/) override { resetZoom(); }

private:
    void resetZoom()
    {
        xAxis->setRange(-0.6, m_bars->dataCount() - 0.4);
        replot(rpQueuedReplot);
    }

    QCPBars* m_bars;
    std::shared_ptr<const Mosaic> m_vector;
    QStringList m_names;
};

TensorView::TensorView(QWidget* parent)
    : QStackedWidget(parent)
    , m_empty(hintLabel(tr("The tensor has no elements.")))
    , m_bars(new BarPlot)
    , m_maps(new HeatMap)
{
    addWidget(m_empty);
    addWidget(m_bars);
    addWidget(m_maps);
    IndexTicker::install(*m_maps->xAxis, {});
    IndexTicker::install(*m_maps->yAxis, {});
    m_maps->xAxis->setLabel(tr("Index along the last axis"));
    m_maps->yAxis->setLabel(tr("Index along the axis before it"));
    m_maps->colourBar().setLabel(tr("Value"));
}

void TensorView::setMosaic(const std::shared_ptr<const Mosaic>& mosaic, const QStringList& names)
{
    if (mosaic->values.empty()) {
        setCurrentWidget(m_empty);
        return;
    }
    if (mosaic->isVector) {
        m_bars->setVector(mosaic, names);
        setCurrentWidget(m_bars);
        return;
    }

    // Across several tiles a cell's coordinates mean nothing.
    m_maps->xAxis->setVisible(mosaic->tiles == 1);
    m_maps->yAxis->setVisible(mosaic->tiles == 1);
    m_maps->setSquareCells(mosaic->tiles > 1 && mosaic->rows() * 8 > mosaic->columns());
    m_maps->setGrid({
        .rows = mosaic->rows(),
        .columns = mosaic->columns(),
        .value = [mosaic](HeatMap::Cell cell) -> std::optional<double> {
            const int64_t index = mosaic->indexAt(cell.row, cell.column);
            return index < 0 ? std::nullopt : std::optional(mosaic->values[index]);
        },
        .describe =
            [mosaic](HeatMap::Cell cell) {
                return describeValue(*mosaic, mosaic->indexAt(cell.row, cell.column));
            },
    });
    setCurrentWidget(m_maps);
}

} // namespace moduscope
