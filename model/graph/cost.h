#pragma once

#include "model/core/tensor.h"

#include <set>

namespace moduscope {

/// What one call of a module or operator took in and did.
struct Cost {
    /// Of matrix products, convolutions, attention and recurrent layers, at two for each
    /// multiply-add, as `torch.utils.flop_counter` counts.
    int64_t flops = 0;
    /// The other operators that computed something.
    std::set<std::string> uncounted;
    /// The tensors from outside that it read, other than weights, in the order of first use.
    std::vector<Shape> inputShapes;
    int64_t outputBytes = 0;
};

} // namespace moduscope
