#pragma once

#include "model/document/hook_runner.h"

namespace moduscope {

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
Exhibit exhibitOf(const Record& record, const PreviewResult& pass, const Network& network,
                  const Strings& classNames);

} // namespace moduscope
