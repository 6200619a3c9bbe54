#pragma once

#include "model/core/module.h"
#include "model/core/statistics.h"
#include "model/core/tensor.h"
#include "model/graph/cost.h"

#include <optional>

namespace moduscope {

/// What a forward pass has kept of one call of a site. A tuple, list or dict has several members,
/// listed depth first. Tensors are private copies on the CPU, and only there if asked for.
struct CallRecord {
    SiteId site = 0;
    /// Like `cost`, for the batch as the program ran it.
    std::vector<Shape> shapes;
    std::vector<Tensor> tensors;
    Cost cost;
    /// As they were when the call began, without weights. A recorded graph has a module's inputs
    /// in the order of their first use, and only those that it used.
    std::vector<Tensor> inputs;
    /// Like `tensors`; undefined where no gradient arrived.
    std::vector<Tensor> gradients;
    /// Of each tensor, unless the first holds integers. Where a batch runs in pieces, they are of
    /// the first piece.
    std::vector<Statistics> statistics;
    /// Over all tensors.
    std::optional<double> gradientNorm;
    double seconds = 0;
    /// In a Capture, calls that finish later have a higher one.
    size_t order = 0;
    /// Something that was asked for has not been kept.
    bool isOverBudget = false;
};

} // namespace moduscope
