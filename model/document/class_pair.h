#pragma once

#include <cstdint>

namespace moduscope {

/// A cell of a confusion matrix, by class ids.
struct ClassPair {
    int64_t truth = 0;
    int64_t predicted = 0;

    bool operator==(const ClassPair&) const = default;
};

} // namespace moduscope
