#pragma once

#include "model/runtime/executor.h"

namespace moduscope::ir {

/// The values to keep of each pass, within `budget` bytes, so that the next pass after an edit can
/// start late. They make up resume points: places in the graph that nothing else crosses.
///
/// Any layer is taken to be as likely to be edited as any other. Points are added by the work that
/// they save for each byte, for as long as one still spares a tenth of what is left.
std::unordered_set<Key> chooseResumePoints(const Graph& graph, const Measures& measures,
                                           int64_t budget);

} // namespace moduscope::ir
