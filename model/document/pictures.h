#pragma once

#include "model/image/image.h"

#include <QImage>

#include <algorithm>

namespace moduscope {

/// A copy. Null for an image without pixels.
inline QImage toQImage(const Image& rgb)
{
    if (rgb.pixels.empty())
        return {};
    return QImage(rgb.pixels.data(), rgb.width, rgb.height, qsizetype{3} * rgb.width,
                  QImage::Format_RGB888)
        .convertToFormat(QImage::Format_RGB32);
}

/// The same, scaled down if a side is longer than `side`.
inline QImage thumbnailOf(const Image& rgb, int side)
{
    const QImage whole = toQImage(rgb);
    return std::max(whole.width(), whole.height()) <= side
        ? whole
        : whole.scaled(side, side, Qt::KeepAspectRatio, Qt::SmoothTransformation);
}

} // namespace moduscope
