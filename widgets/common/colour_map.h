#pragma once

#include "model/core/tensor.h"

#include <QBrush>
#include <QColor>
#include <QImage>

namespace moduscope {

/// The colour for each share, from 0 to 1, of a range of values.
struct ColourMap {
    /// The diverging ones run from blue to orange, through a middle that suits the background.
    enum class Kind { Viridis, DivergingOnLight, DivergingOnDark };

    QColor at(double fraction) const;
    /// Black or white, whichever can be read on that colour.
    QColor inkAt(double fraction) const;
    /// Enough of them that a linear gradient through them looks like at().
    QGradientStops stops() const;

    bool operator==(const ColourMap&) const = default;

    Kind kind = Kind::Viridis;
    /// Spends most colours on values near 0, so that one mistake shows beside fifty hits.
    bool boostsFaint = false;
};

/// A picture in grey under a Grad-CAM map, so that all colour stands for values. `map` is
/// [samples, rows, columns], from 0 to 1.
QImage underMap(const QImage& picture, const Tensor& map, QSize size);

} // namespace moduscope
