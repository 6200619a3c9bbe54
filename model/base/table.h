#pragma once

#include "model/base/text.h"

#include <array>
#include <filesystem>
#include <optional>

namespace moduscope {

/// A CSV or TSV file as spreadsheets and people save them. The separator is worked out. Empty
/// rows, title rows above the table, and columns that are empty throughout are left out.
class Table {
public:
    /// Commas come last, since they also stand in numbers and in sentences.
    static constexpr std::string_view separators = "\t;|,";

    /// Takes the whole text. `separator` is one of those, or 0 to work it out. Throws
    /// Error, naming the line, for a row that does not fit the others.
    explicit Table(std::string_view text, char separator = 0);
    /// Of cells that are split already. All rows have the same length, and `lines` says where each
    /// is.
    Table(const std::vector<Strings>& rows, std::vector<int64_t> lines);

    size_t rowCount() const { return m_lines.size() - m_first; }
    size_t columnCount() const { return m_columns.size(); }
    /// Without quotes, and without the spaces around it.
    std::string_view cell(size_t row, size_t column) const;
    /// With the spaces that stand within its quotes, which matter to a tokenizer.
    std::string_view verbatim(size_t row, size_t column) const;
    /// Where the row starts in the file, counting from 1.
    int64_t lineOf(size_t row) const { return m_lines[m_first + row]; }

    /// Makes a row the header. It and the rows above it are rows no longer.
    void takeHeader(size_t row = 0);
    /// Empty until takeHeader().
    const Strings& header() const { return m_header; }
    /// Among the first rows, the one that has a cell named like one of `names`.
    std::optional<size_t> findHeader(const Strings& names) const;
    /// The column of the first of `names` that the header has. Case, spaces and punctuation may
    /// differ. Throws Error if two columns have that name.
    std::optional<size_t> findColumn(const Strings& names) const;

    /// A column as numbers, with a decimal point or comma; NaN for an empty cell. Throws Error,
    /// naming the line, for other text and where the file leaves open what a mark means.
    std::vector<double> numbers(size_t column) const;

private:
    void findColumns();
    /// Whether any number in the file shows this to be a decimal mark.
    bool hasDecimal(char mark) const;

    std::string m_text;
    /// Where each cell of each row starts in m_text, and lastly the end.
    std::vector<size_t> m_starts;
    size_t m_width = 0;
    /// Those of the file that hold anything.
    std::vector<size_t> m_columns;
    std::vector<int64_t> m_lines;
    /// How many cells each row has in the file.
    std::vector<size_t> m_cellCounts;
    size_t m_first = 0;
    Strings m_header;
    char m_separator = ',';
    /// Of the point and the comma, once asked.
    mutable std::array<std::optional<bool>, 2> m_hasDecimal;
};

/// With a decimal point or comma, and nothing else around it.
std::optional<double> numberIn(std::string_view text);
/// "3", "3.0", "3,0", "3e0" and "-100" are; "3.5" and "cat" are not.
std::optional<int64_t> wholeNumberIn(std::string_view text);

/// Text as a field of a CSV file. A leading apostrophe keeps a spreadsheet from taking it for a
/// formula.
std::string csvField(std::string text);

} // namespace moduscope
