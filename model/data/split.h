#pragma once

#include "model/data/dataset.h"

namespace moduscope {

struct SplitOptions {
    /// The fraction of each class that no fitting sees.
    double heldOut = 0.25;
    uint32_t seed = 0;

    bool operator==(const SplitOptions&) const = default;
};

/// Indices into a data set, ascending.
struct Split {
    std::vector<int64_t> training;
    std::vector<int64_t> heldOut;
};

/// Every class is on both sides, and samples labelled -100 are on neither. It depends on which
/// samples share a class, not on the classes' ids, so a new head leaves it as it is. Where tokens
/// or pixels have the labels, all samples count as one class.
///
/// Throws Error for data without labels, with one class, or with a class of one sample.
Split stratifiedSplit(const Dataset& data, const SplitOptions& options);

/// Fisher and Yates's, which unlike std::shuffle gives one order with every standard library.
void shuffle(std::vector<int64_t>& values, uint32_t seed);

} // namespace moduscope
