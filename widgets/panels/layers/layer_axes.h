#pragma once

#include "widgets/panels/layers/layer_series.h"

#include <qcustomplot.h>

namespace moduscope {

/// Labels `axis` with short forms of the points' names.
void nameTicks(QCPAxis& axis, const LayerSeries& series);

/// Gives `axis` the scale of the series, and a range for its points within `shown`.
void fitValues(QCPAxis& axis, const LayerSeries& series, const QCPRange& shown);

} // namespace moduscope
