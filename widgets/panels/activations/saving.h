#pragma once

#include "model/core/tensor.h"

#include <QString>

class QImage;
class QWidget;

namespace moduscope {

class Jobs;
class Reporter;

// Each asks for a file, suggesting one from `name`, writes it on a worker and reports.

/// `suffix` is "npy" or "safetensors".
void askToSave(QWidget* parent, Jobs& jobs, Reporter& reporter, const NamedTensors& tensors,
               const QString& name, const QString& suffix);
void askToSave(QWidget* parent, Jobs& jobs, Reporter& reporter, const QImage& picture,
               const QString& name);

} // namespace moduscope
