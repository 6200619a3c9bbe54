#pragma once

#include "model/core/tensor.h"
#include "model/core/text.h"

namespace moduscope {

/// What the cells of a matrix are divided by: nothing, or the sum of their row, column or all.
enum class Normalization { None, Rows, Columns, Total };

/// Rows are true classes, columns predicted ones. Classes in neither are left out.
struct ConfusionMatrix {
    /// The class id of each row and column, ascending.
    std::vector<int64_t> labels;
    /// One for each label, or none when the classes have no names.
    Strings names;
    /// Row by row.
    std::vector<int64_t> counts;

    size_t size() const { return labels.size(); }
    int64_t at(size_t row, size_t column) const { return counts[row * size() + column]; }
    int64_t rowSum(size_t row) const;
    int64_t total() const;
    int64_t correct() const;
    double accuracy() const;
    /// The class's name, or else its id.
    std::string nameAt(size_t index) const;
    /// Row by row. An empty row or column stays 0.
    std::vector<double> normalized(Normalization by = Normalization::Rows) const;
    std::vector<int64_t> columnSums() const;
    /// Wilson's 95% interval for the accuracy.
    std::pair<double, double> accuracyInterval() const;
};

/// Counts pairs of class ids on the device that holds them. `classNames` are by id. With
/// `weights`, each pair counts that many times.
ConfusionMatrix countConfusions(const Tensor& truth, const Tensor& predicted,
                                const Strings& classNames, const Tensor& weights = {});

} // namespace moduscope
