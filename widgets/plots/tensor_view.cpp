#include "widgets/plots/tensor_view.h"

#include "model/document/convert.h"
#include "model/inspect/portrait.h"
#include "widgets/common/plain_text.h"
#include "widgets/plots/bar_plot.h"
#include "widgets/plots/heat_map.h"
#include "widgets/plots/index_ticker.h"

#include <cmath>

namespace moduscope {
namespace {

/// The value's place between the least and the greatest of its tile.
double withinTile(const Mosaic& mosaic, int64_t index)
{
    const auto [low, high] = mosaic.tileRanges[index / (mosaic.tileRows * mosaic.tileColumns)];
    return (mosaic.values[index] - low) / (high > low ? high - low : 1);
}

std::vector<HeatMap::Tile> tilesOf(const Mosaic& mosaic, const QString& axisName)
{
    constexpr int64_t mostDecorated = 4096;
    std::vector<HeatMap::Tile> tiles;
    for (int64_t tile = 0; mosaic.tiles <= mostDecorated && tile < mosaic.tiles; ++tile) {
        const QString caption = mosaic.leading.empty() ? QString()
            : mosaic.leading.size() == 1
            ? QString("%1 %2").arg(axisName).arg(tile)
            : toQt(shapeText(positionIn(mosaic.leading, tile))).remove(' ');
        tiles.push_back({{tile / mosaic.tilesAcross * (mosaic.tileRows + mosaic.gap),
                          tile % mosaic.tilesAcross * (mosaic.tileColumns + mosaic.gap)},
                         mosaic.tileRows,
                         mosaic.tileColumns,
                         caption});
    }
    return tiles;
}

} // namespace

TensorView::TensorView(QWidget* parent)
    : QStackedWidget(parent)
    , m_empty(hintLabel(tr("The tensor has no elements.")))
    , m_bars(new BarPlot)
    , m_maps(new HeatMap)
{
    addWidget(m_empty);
    addWidget(m_bars);
    addWidget(m_maps);
    m_empty->setObjectName("emptyTensor");
    m_maps->setObjectName("activationMap");

    connect(m_maps, &HeatMap::cellActivated, this, [this](HeatMap::Cell cell) {
        const int64_t index = m_mosaic->indexAt(cell.row, cell.column);
        if (index < 0)
            return;
        auto slice = m_mosaic->positionOf(index);
        for (int64_t axis = std::ssize(slice) - 1, freed = 0; freed < 2; --axis) {
            if (m_mosaic->slice[axis] == Mosaic::all) {
                slice[axis] = Mosaic::all;
                ++freed;
            }
        }
        emit tileActivated(slice);
    });
}

void TensorView::setMosaic(const std::shared_ptr<const Mosaic>& mosaic, const MosaicLook& look)
{
    QStringList keptAxes;
    QList<QStringList> keptTicks;
    for (qsizetype axis = 0; axis < std::ssize(mosaic->slice); ++axis) {
        if (mosaic->slice[axis] == Mosaic::all) {
            keptAxes.append(look.axisNames.value(axis, tr("Axis %1").arg(axis)));
            keptTicks.append(look.ticks.value(axis));
        }
    }
    if (mosaic->values.empty()) {
        m_mosaic.reset();
        m_maps->setGrid({});
        setCurrentWidget(m_empty);
    } else if (mosaic->isVector) {
        m_bars->setVector(mosaic, keptTicks.value(0), keptAxes.value(0));
        setCurrentWidget(m_bars);
    } else {
        m_mosaic = mosaic;
        IndexTicker::install(*m_maps->xAxis, keptTicks.takeLast());
        IndexTicker::install(*m_maps->yAxis, keptTicks.takeLast());
        showMaps(look, keptAxes);
    }
}

void TensorView::showMaps(const MosaicLook& look, const QStringList& keptAxes)
{
    using Scale = MosaicLook::Scale;
    const Mosaic& mosaic = *m_mosaic;
    const bool isRelative = look.scale == Scale::EachTile && mosaic.tiles > 1;
    const double bulk = mosaic.bulk.high - mosaic.bulk.low; // 0 for a sparse tensor
    const bool hasOutliers = mosaic.range.high - mosaic.range.low > 10 * bulk;
    const bool clips =
        bulk > 0 && (look.scale == Scale::Bulk || (look.scale == Scale::Automatic && hasOutliers));
    // Of logits, which are mostly negative, the largest matter and not the farthest from 0.
    const bool isMostlyNegative = 4 * mosaic.bulk.high < -mosaic.bulk.low;

    // Across several tiles a cell's coordinates mean nothing.
    m_maps->xAxis->setVisible(mosaic.tiles == 1);
    m_maps->yAxis->setVisible(mosaic.tiles == 1);
    m_maps->xAxis->setLabel(keptAxes.last());
    m_maps->yAxis->setLabel(keptAxes[keptAxes.size() - 2]);
    m_maps->colourBar().setLabel(isRelative  ? tr("From each map's minimum to its maximum")
                                     : clips ? tr("Value, 1st to 99th percentile")
                                             : tr("Value"));
    const auto [shorter, longer] = std::minmax({mosaic.rows(), mosaic.columns()});
    m_maps->setSquareCells(!look.backdrop.isNull()
                           || longer < shorter * (mosaic.tiles > 1 ? 8 : 2));

    const auto value = [shown = m_mosaic, isRelative](HeatMap::Cell cell) -> std::optional<double> {
        const int64_t index = shown->indexAt(cell.row, cell.column);
        if (index < 0)
            return std::nullopt;
        return isRelative ? withinTile(*shown, index) : shown->values[index];
    };
    const auto describe = [shown = m_mosaic, look](HeatMap::Cell cell) {
        const int64_t index = shown->indexAt(cell.row, cell.column);
        const auto position = shown->positionOf(index);
        QString text = toQt(shown->describe(index));
        for (qsizetype axis = 0; axis < std::ssize(position); ++axis) {
            if (const QString name = look.ticks.value(axis).value(position[axis]); !name.isEmpty())
                text += tr(" · %1 %2").arg(look.axisNames.value(axis), name);
        }
        return text;
    };
    const Mosaic::Range& span = clips ? mosaic.bulk : mosaic.range;
    m_maps->setGrid({.rows = mosaic.rows(),
                     .columns = mosaic.columns(),
                     .value = value,
                     .describe = describe,
                     .keepsExtremes = !isMostlyNegative,
                     .tiles = tilesOf(mosaic, keptAxes.first()),
                     .backdrop = look.backdrop.convertToFormat(QImage::Format_Grayscale8)},
                    isRelative ? QCPRange(0, 1) : QCPRange(span.low, span.high));
    setCurrentWidget(m_maps);
}

} // namespace moduscope
