#pragma once

#include "model/image/box.h"

#include <QColor>
#include <QRectF>

class QPainter;

namespace moduscope {

/// A box as it is drawn over a picture.
struct DrawnBox {
    Box box;
    QColor colour;
    /// A true one is dashed, and has its label at the bottom.
    bool isTrue = false;
    QString label;
    /// It is not the one in question.
    bool isFaint = false;
};

/// `shown` is the part of the boxes' picture that fills `target`.
void paintBoxes(QPainter& painter, const std::vector<DrawnBox>& boxes, const Box& shown,
                const QRectF& target);

inline QColor toColour(const std::array<uint8_t, 3>& rgb)
{
    return {rgb[0], rgb[1], rgb[2]};
}

} // namespace moduscope
