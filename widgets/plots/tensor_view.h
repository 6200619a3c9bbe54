#pragma once

#include "model/capture/mosaic.h"

#include <QImage>
#include <QStackedWidget>

namespace moduscope {

class BarPlot;
class HeatMap;

/// How to draw a Mosaic.
struct MosaicLook {
    /// Automatic is Bulk where outliers would leave all else one colour, and otherwise Whole.
    enum class Scale { Automatic, Whole, Bulk, EachTile };

    /// One for each axis of the tensor, or none.
    QStringList axisNames;
    /// Likewise, the names of the places along it.
    QList<QStringList> ticks;
    /// If not null, it shows through each tile, in grey so that all colour stands for values.
    QImage backdrop;
    /// What the colours span.
    Scale scale = Scale::Automatic;
};

/// A slice of a tensor: bars for a vector, otherwise a grid of 2-D tiles.
class TensorView : public QStackedWidget {
    Q_OBJECT
public:
    explicit TensorView(QWidget* parent = nullptr);

    void setMosaic(const std::shared_ptr<const Mosaic>& mosaic, const MosaicLook& look = {});

signals:
    /// A double click on a tile, with the slice that has only that tile.
    void tileActivated(const moduscope::Shape& slice);

private:
    void showMaps(const MosaicLook& look, const QStringList& keptAxes);

    QWidget* m_empty;
    BarPlot* m_bars;
    HeatMap* m_maps;
    std::shared_ptr<const Mosaic> m_mosaic;
};

} // namespace moduscope
