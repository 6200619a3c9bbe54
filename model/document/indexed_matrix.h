#pragma once

#include "model/eval/metrics/matrix_views.h"

#include <array>
#include <memory>
#include <string>
#include <vector>

namespace moduscope {

/// A matrix with all that showing it takes. Making one sorts its classes and cells, so a worker
/// does that.
struct IndexedMatrix {
    enum class Kind { Counts, Entities, Difference };

    /// `unit` is what the cells count, in the singular.
    explicit IndexedMatrix(ConfusionMatrix source, std::string unitName = "sample",
                           Kind matrixKind = Kind::Counts);

    /// "8 samples", or in a difference "+8 samples".
    std::string amountText(int64_t count) const;
    const std::vector<size_t>& order(ClassOrder by) const { return orders.at(size_t(by)); }

    ConfusionMatrix matrix;
    std::string unit;
    std::string units;
    Kind kind;
    std::vector<int64_t> rowSums;
    std::vector<int64_t> columnSums;
    int64_t total = 0;
    /// The cells off the diagonal that are not 0, those farthest from 0 first.
    std::vector<Confusion> confusions;
    std::array<std::vector<size_t>, 3> orders;
};
using IndexedMatrixPtr = std::shared_ptr<const IndexedMatrix>;

} // namespace moduscope
