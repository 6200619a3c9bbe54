#pragma once

#include "app/gui/main_window.h"

#include <QJsonObject>
#include <QStringList>

#include <functional>

namespace moduscope {

/// The seconds from an action until its work is done and the window has been painted.
using Timer = std::function<double(const std::function<void()>&)>;

/// Opens the true labels, the predicted ones and the class names in `files`, then zooms, pans and
/// renormalises the matrix by the mouse and the keyboard.
QJsonObject timeReview(Workspace& workspace, MainWindow& window, const QStringList& files,
                       const Timer& seconds);

/// `files` are COCO's annotations and results. It moves both sliders over their whole range.
QJsonObject timeSliders(Workspace& workspace, MainWindow& window, const QStringList& files,
                        const Timer& seconds);

/// `files` are a model and its data. It maps the samples, then draws lassos and works the browser.
QJsonObject timeDiagnosis(Workspace& workspace, MainWindow& window, const QStringList& files,
                          const Timer& seconds);

} // namespace moduscope
