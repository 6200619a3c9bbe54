#pragma once

#include "model/core/network.h"

namespace moduscope {

/// The parameters of one subtree, a tied tensor counted once.
struct Totals {
    int64_t parameters = 0;
    int64_t trainable = 0;
    /// A parameter with the dtype that all have, unless `mixesDtypes`.
    std::optional<TensorId> example;
    bool mixesDtypes = false;
    // Among those that could be trained.
    bool hasTrainable = false;
    bool hasFrozen = false;
    bool hasUnrecorded = false;
};

/// By outline node, in one pass over the tree.
std::vector<Totals> totalsOf(const Network& network);

} // namespace moduscope
