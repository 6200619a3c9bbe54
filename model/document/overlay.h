#pragma once

#include "model/document/class_pair.h"
#include "model/eval/tasks/segmentation/pixel_classes.h"

#include <QImage>

namespace moduscope {

/// What is painted over an image whose pixels have labels.
enum class Overlay { Errors, Truth, Prediction, None };

/// The same for a class in every view.
QColor colourOfClass(int64_t id);

/// A translucent picture. The errors are narrowed to the pixels of `cell`, if there is one. Class
/// 0, which is mostly the background, stays clear, and ignored pixels are dark.
QImage overlayOf(const PixelClasses& pixels, Overlay overlay, const std::optional<ClassPair>& cell);

} // namespace moduscope
