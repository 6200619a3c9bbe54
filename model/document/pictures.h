#pragma once

#include "model/data/image.h"

#include <QImage>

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

} // namespace moduscope
