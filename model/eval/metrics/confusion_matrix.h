#pragma once

#include "model/base/text.h"

#include <span>

namespace moduscope {

/// What the cells of a matrix are divided by: nothing, or the sum of their row, column or all.
enum class Normalization { None, Rows, Columns, Total };

/// A cell of a matrix, by its indices.
struct Confusion {
    size_t row = 0;
    size_t column = 0;
    int64_t count = 0;

    bool operator==(const Confusion&) const = default;
};

/// Rows are true classes, columns predicted ones. Classes in neither are left out. Only the cells
/// that are not 0 are stored, since a matrix of 20,000 classes has 400 million.
struct ConfusionMatrix {
    /// The class id of each row and column, ascending.
    std::vector<int64_t> labels;
    /// One for each label, or none when the classes have no names.
    Strings names;
    /// Row by row.
    std::vector<Confusion> cells;

    /// Takes them in any order, and adds up those of one place.
    void setCells(std::vector<Confusion> given);

    size_t size() const { return labels.size(); }
    /// The row and column of a class id that the matrix has.
    size_t indexOf(int64_t label) const;
    std::span<const Confusion> cellsOf(size_t row) const;
    int64_t at(size_t row, size_t column) const;
    int64_t rowSum(size_t row) const;
    std::vector<int64_t> columnSums() const;
    int64_t total() const;
    int64_t correct() const;
    double accuracy() const;
    /// The class's name, or else its id.
    std::string nameAt(size_t index) const;
    /// The same for any class id.
    std::string nameOf(int64_t label) const;
    /// One value for each of `cells`.
    std::vector<double> normalized(Normalization by = Normalization::Rows) const;
};

} // namespace moduscope
