#pragma once

#include "model/base/progress.h"
#include "model/core/device.h"
#include "model/core/tensor.h"

#include <span>

namespace moduscope {

/// For each row of features, the nearest rows of a set by Euclidean distance, the nearest first.
struct Neighbours {
    struct One {
        int64_t row = 0;
        float distance = 0;
    };

    /// How many each row has: 15, unless the set is smaller.
    int64_t count = 0;
    std::vector<One> all;

    std::span<const One> of(size_t row) const { return std::span(all).subspan(row * count, count); }
    size_t rowCount() const { return count == 0 ? 0 : all.size() / count; }
};

/// Exact, a block of rows at a time. If `among` is undefined, the set is that of the other rows.
Neighbours findNeighbours(const Tensor& features, const Tensor& among, const Device& device,
                          const Progress& progress);

struct Duplicate {
    int64_t row = 0;
    Neighbours::One twin;
};

/// The pairs that are nearer to each other than chance would put more than one, the nearest first.
/// With `isOneSet`, each is listed once.
std::vector<Duplicate> findDuplicates(const Neighbours& neighbours, bool isOneSet);

} // namespace moduscope
