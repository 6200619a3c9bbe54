#pragma once

#include "model/inspect/breakdown.h"

#include <QStringList>

namespace moduscope {

/// The last component of its name; for the root, the file's.
QString labelOf(const Network& network, const Part& part);

/// In HTML, from the root down to the node, which is bold. The others link to their node's number.
QStringList crumbsTo(const Network& network, size_t node);
/// Its full name, size and state, in plain lines.
QStringList linesAbout(const Breakdown& breakdown, const Part& part);

/// Plain lines on the statistics and the tied tensors in a subtree, if it has any.
QStringList statisticsAndTies(const Network& network, size_t node);

} // namespace moduscope
