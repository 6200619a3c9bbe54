#pragma once

#include "model/document/hook_runner.h"
#include "model/document/words.h"

namespace moduscope {

/// A tensor, and what its axes are taken to mean.
struct Exhibit {
    QString path;
    QString name;
    Tensor tensor;
    /// One for each axis, or none.
    QStringList axisNames;
    /// What to show first, as Mosaic::slice.
    Shape slice;
    /// For each axis, the tokens or classes that it counts, if it does.
    QList<QStringList> ticks;
    /// Axis 1 counts the heads of attention.
    bool hasHeads = false;
    /// The input image, if the last two axes span it.
    QImage picture;
    bool isAlwaysOverlaid = false;
};

/// Tells feature maps, tokens, attention and logits apart by the shape, the node and the input.
/// `words` may be null.
Exhibit exhibitOf(const Record& record, const PreviewResult& pass, const Network& network,
                  const QStringList& classNames, const WordList* words);

} // namespace moduscope
