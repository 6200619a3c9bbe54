#pragma once

#include "model/graph/graph.h"

namespace moduscope::pt2 {

/// One of PyTorch's higher-order operators.
struct ControlFlow {
    ir::Control control;
    size_t subgraphs = 0;
    /// At least, and apart from the subgraphs.
    size_t arguments = 0;
};

/// By its name in `torch.ops.higher_order`. Null for one that only Python can run.
const ControlFlow* findControlFlow(const std::string& name);

} // namespace moduscope::pt2
