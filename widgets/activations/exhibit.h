#pragma once

#include "model/document/hook_runner.h"

namespace moduscope {

class Workspace;

/// A tensor, and what its axes are taken to mean.
struct Exhibit {
    QString name;
    Tensor tensor;
    /// One for each axis, or none.
    QStringList axisNames;
    /// What to show first, as Mosaic::slice.
    Shape slice;
    /// If the last axis counts the classes.
    QStringList classNames;
    /// The input image, if the last two axes span it.
    QImage picture;
    bool isAlwaysOverlaid = false;
};

/// Tells feature maps, tokens, attention and logits apart by the shape, the node and the input.
Exhibit exhibitOf(const Record& record, const PreviewResult& pass, const Workspace& workspace);

/// Whether there is data whose order of classes is more than an unchecked guess.
bool labelsAreTrusted(const Workspace& workspace);
/// Those of such data, or else of the model. May be fewer than there are classes.
const Strings& classNamesOf(const Workspace& workspace);
/// "tench", or else "class 0".
QString classText(const Workspace& workspace, int64_t classId);

} // namespace moduscope
