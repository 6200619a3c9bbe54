#pragma once

#include "model/graph/program.h"
#include "model/runtime/call_record.h"

namespace moduscope {

/// What one forward pass over a batch gave.
struct PassResult {
    /// On the device that ran the pass.
    NamedTensors outputs;
    /// In the order in which the calls finished.
    std::vector<CallRecord> records;
    /// Of the whole pass.
    Cost cost;
    int64_t keptBytes = 0;
    /// With Taps::keepsPartial. There are no outputs then.
    std::optional<ForwardError> failure;
};

/// A pass over `rows` samples, of which the first `kept` are real and the rest padding.
struct PartialPass {
    PassResult pass;
    int64_t rows = 0;
    int64_t kept = 0;
};

/// Joins the real samples of several passes, as if they had been one batch.
///
/// No file says which axis of an inner tensor counts samples. It is taken to be the first axis
/// as long as the batch, or else axis 0 if that is a multiple of it (heads or windows folded
/// in). A tensor with neither does not depend on the batch, and comes from the first pass.
PassResult joinPasses(std::vector<PartialPass> parts);

/// The axis along which joinPasses() joins a tensor, and how long it is for each sample.
struct BatchAxis {
    int64_t axis = 0;
    int64_t factor = 1;
};

/// From the tensor's shape in passes over `rows` samples each. Nothing if it has no such axis.
std::optional<BatchAxis> batchAxisOf(const std::vector<Shape>& shapes,
                                     const std::vector<int64_t>& rows);

} // namespace moduscope
