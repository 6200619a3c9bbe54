#pragma once

#include "model/formats/pt2/schema.h"

#include <ATen/core/Tensor.h>

namespace moduscope::pt2 {

/// Runs one node on stand-ins for its arguments, as the graph's tables describe them. The results
/// follow outputTensors(), and have the right shapes and dtypes but no meaningful values.
std::vector<at::Tensor> inferResults(const Json& graph, const Json& node);

} // namespace moduscope::pt2
