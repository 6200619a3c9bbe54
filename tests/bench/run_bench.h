#pragma once

#include "tests/bench/review_bench.h"

namespace moduscope {

/// Evaluates the open model, which must have a module `fc`, on the open data. Gives the longest
/// stalls of the GUI thread, and the longest that cancelling takes.
QJsonObject timeRuns(Workspace& workspace, MainWindow& window, const Timer& seconds);

} // namespace moduscope
