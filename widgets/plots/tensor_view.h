#pragma once

#include "model/capture/mosaic.h"

#include <QStackedWidget>

namespace moduscope {

class BarPlot;
class HeatMap;

/// One sample of a tensor: bars for a vector, otherwise a grid of its 2-D slices.
class TensorView : public QStackedWidget {
    Q_OBJECT
public:
    explicit TensorView(QWidget* parent = nullptr);

    /// `names` label the bars of a vector of that length.
    void setMosaic(const std::shared_ptr<const Mosaic>& mosaic, const QStringList& names = {});

private:
    QWidget* m_empty;
    BarPlot* m_bars;
    HeatMap* m_maps;
};

} // namespace moduscope
