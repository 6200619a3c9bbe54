#pragma once

#include "model/base/table.h"
#include "model/data/dataset.h"

namespace moduscope {

/// The rows of a table or of a JSON Lines file, as cells of text. Copies share them.
struct Columns {
    /// From the header. Empty if there is none.
    Strings names;
    size_t count = 0;
    size_t rows = 0;
    std::function<std::string_view(size_t row, size_t column)> cell;
    /// With the spaces that stand within its quotes.
    std::function<std::string_view(size_t row, size_t column)> verbatim;
    std::function<int64_t(size_t row)> lineOf;
    /// NaN for an empty cell. Throws Error, naming the line, for other text.
    std::function<std::vector<double>(size_t column)> numbers;

    /// Works out whether the table has a header.
    static Columns ofTable(Table given, const DataRequest& request);

    /// A table of just those rows, which are ascending.
    Columns onlyRows(const std::vector<size_t>& kept) const;
    /// "'label'", or "column 2".
    std::string title(size_t column) const;
    /// The column of the first of `wanted` that there is. Case and punctuation may differ.
    std::optional<size_t> find(const Strings& wanted) const;
    /// By its name or its number from 1. Throws Error that lists the columns.
    size_t require(const std::string& wanted) const;
    /// Whether `test` holds for most of the first cells that are not empty, from row `first` on.
    bool mostly(size_t column, const std::function<bool(std::string_view)>& test,
                size_t first = 0) const;
};

bool isNumber(std::string_view text);

/// Usual names of columns, the likeliest first.
const Strings& labelColumnNames();
const Strings& imageColumnNames();
const Strings& textColumnNames();
const std::vector<std::pair<std::string, std::string>>& textPairNames();
/// Of what a language model reads, and of what it should answer.
const Strings& sourceColumnNames();
const Strings& answerColumnNames();
/// Of those that only number or name the rows.
const Strings& indexColumnNames();

} // namespace moduscope
