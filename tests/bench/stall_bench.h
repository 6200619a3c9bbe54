#pragma once

#include "tests/bench/review_bench.h"

namespace moduscope {

/// Opens a model with its data and perhaps a recipe, or two sets of predictions, and goes through
/// all layouts and panels, clicking and typing. Gives the longest stall of the GUI thread by
/// action.
QJsonObject timeStalls(Workspace& workspace, MainWindow& window, const QStringList& files,
                       const Timer& seconds);

} // namespace moduscope
