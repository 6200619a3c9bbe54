#include "model/base/table.h"

#include "model/base/error.h"
#include "model/base/limits.h"
#include "model/base/records.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace moduscope {
namespace {

/// "1,234", which is either a thousand and more, or little more than one.
bool looksGrouped(std::string_view text, char mark)
{
    if (text.starts_with('-') || text.starts_with('+'))
        text.remove_prefix(1);
    const size_t at = text.find(mark);
    return at >= 1 && at <= 3 && text.size() == at + 4 && text.front() != '0'
        && std::ranges::count_if(text, [](char letter) { return letter < '0' || letter > '9'; })
        == 1;
}

bool isTitle(const RecordReader& reader, size_t width)
{
    const Strings& fields = reader.fields();
    return width > 1 && (reader.usedWidth() == 1 || 2 * fields.size() < width);
}

} // namespace

Table::Table(std::string_view text, char separator)
{
    // Excel reads and writes a first line such as "sep=;".
    if (text.starts_with("sep=") && text.size() > 5 && (text[5] == '\r' || text[5] == '\n')) {
        separator = text[4];
        text.remove_prefix(5);
    }
    const Dialect dialect =
        guessDialect(text, separator == 0 ? separators : std::string_view(&separator, 1));
    m_separator = dialect.separator;

    RecordReader reader(text, m_separator);
    m_width = dialect.width;
    for (RecordReader ahead = reader;
         ahead.next() && ahead.fields().size() != dialect.width && dialect.width > 1;)
        m_width = std::max(m_width, ahead.usedWidth());
    size_t titles = 0;
    while (reader.next()) {
        const Strings& fields = reader.fields();
        if (reader.usedWidth() > m_width) {
            fail("line ", reader.line(), " has ", reader.usedWidth(),
                 " cells, but the others have ", m_width, ". Text or a number with ",
                 m_separator == '\t' ? "a tab" : inQuotes({&m_separator, 1}),
                 " in it needs quotes");
        }
        if (titles == m_lines.size() && isTitle(reader, m_width))
            ++titles;
        m_lines.push_back(reader.line());
        checkLimit(std::ssize(m_lines), limit::rows, "rows");
        // Short rows are filled up, so a small file can have many.
        checkLimit(int64_t(m_lines.size() * m_width), limit::cells, "cells");
        m_cellCounts.push_back(fields.size());
        for (size_t i = 0; i < m_width; ++i) {
            m_starts.push_back(m_text.size());
            m_text += i < fields.size() ? fields[i] : std::string();
        }
    }
    m_starts.push_back(m_text.size());
    if (m_lines.empty())
        fail("it has no rows");
    m_first = titles == m_lines.size() ? 0 : titles;
    findColumns();
}

Table::Table(const std::vector<Strings>& rows, std::vector<int64_t> lines)
    : m_width(rows.front().size())
    , m_lines(std::move(lines))
    , m_cellCounts(rows.size(), m_width)
{
    for (const Strings& row : rows) {
        for (const std::string& text : row) {
            m_starts.push_back(m_text.size());
            m_text += text;
        }
    }
    m_starts.push_back(m_text.size());
    findColumns();
}

void Table::findColumns()
{
    m_columns.clear();
    for (size_t column = 0; column < m_width; ++column) {
        size_t at = m_first * m_width + column;
        while (at + 1 < m_starts.size() && m_starts[at] == m_starts[at + 1])
            at += m_width;
        if (at + 1 < m_starts.size())
            m_columns.push_back(column);
    }
}

std::string_view Table::cell(size_t row, size_t column) const
{
    return bare(verbatim(row, column));
}

std::string_view Table::verbatim(size_t row, size_t column) const
{
    const size_t at = (m_first + row) * m_width + m_columns[column];
    return std::string_view(m_text).substr(m_starts[at], m_starts[at + 1] - m_starts[at]);
}

void Table::takeHeader(size_t row)
{
    m_first += row;
    findColumns();
    if (m_columns.back() >= m_cellCounts[m_first]) {
        size_t wide = 0;
        while (cell(wide, columnCount() - 1).empty())
            ++wide;
        fail("line ", lineOf(wide), " has ", m_columns.back() + 1, " cells, but the header has ",
             m_cellCounts[m_first], ", so it is unclear which column is which");
    }
    m_header.clear();
    for (size_t column = 0; column < columnCount(); ++column)
        m_header.emplace_back(cell(0, column));
    ++m_first;
}

std::optional<size_t> Table::findHeader(const Strings& names) const
{
    constexpr size_t searched = 12;
    for (size_t row = 0; row < std::min(rowCount(), searched); ++row) {
        for (size_t column = 0; column < columnCount(); ++column) {
            if (std::ranges::count(names, loosely(cell(row, column)), loosely) > 0)
                return row;
        }
    }
    return std::nullopt;
}

std::optional<size_t> Table::findColumn(const Strings& names) const
{
    for (const std::string& name : names) {
        if (std::ranges::count(m_header, loosely(name), loosely) > 1)
            fail("several columns are named ", inQuotes(name), ", so it is unclear which is meant");
        if (const auto found = std::ranges::find(m_header, loosely(name), loosely);
            found != m_header.end())
            return found - m_header.begin();
    }
    return std::nullopt;
}

bool Table::hasDecimal(char mark) const
{
    std::optional<bool>& known = m_hasDecimal[mark == ',' ? 1 : 0];
    for (size_t i = 0; !known && i < rowCount() * columnCount(); ++i) {
        const std::string_view text = cell(i / columnCount(), i % columnCount());
        if (text.find(mark) != text.npos && numberIn(text) && !looksGrouped(text, mark))
            known = true;
    }
    known = known.value_or(false);
    return *known;
}

std::vector<double> Table::numbers(size_t column) const
{
    const std::string name =
        m_header.empty() ? concat("column ", column + 1) : inQuotes(m_header[column]);
    std::vector<double> values;
    for (size_t row = 0; row < rowCount(); ++row) {
        const std::string_view text = cell(row, column);
        const std::optional<double> value = text.empty() ? std::nan("") : numberIn(text);
        if (!value)
            fail("line ", lineOf(row), " has ", inQuotes(shortened(text, 40)), " in ", name,
                 ", which is not a number");
        const bool isOpen = looksGrouped(text, ',')
            ? hasDecimal('.') || (m_separator != ';' && !hasDecimal(','))
            : looksGrouped(text, '.') && hasDecimal(',');
        if (isOpen) {
            fail("line ", lineOf(row), " has ", inQuotes(text), " in ", name,
                 ", where the mark may be decimal or set off thousands. Save numbers with a "
                 "decimal point, and no other mark");
        }
        values.push_back(*value);
    }
    return values;
}

std::optional<double> numberIn(std::string_view text)
{
    constexpr std::string_view minusSign = "−";
    std::string digits(text.starts_with('+') ? text.substr(1) : text);
    if (digits.starts_with(minusSign))
        digits.replace(0, minusSign.size(), "-");
    std::ranges::replace(digits, ',', '.');
    double value = 0;
    const char* end = digits.data() + digits.size();
    const auto [stop, error] = std::from_chars(digits.data(), end, value);
    return error == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

std::optional<int64_t> wholeNumberIn(std::string_view text)
{
    const std::optional<double> value = numberIn(text);
    if (!value || *value != std::floor(*value) || std::abs(*value) > 1e15
        || looksGrouped(text, ','))
        return std::nullopt;
    return int64_t(*value);
}

std::string csvField(std::string text)
{
    if (text.find_first_of("=+-@\t\r") == 0 && !wholeNumberIn(text))
        text.insert(0, 1, '\'');
    if (text.find_first_of(",;\"\r\n\t") == std::string::npos)
        return text;
    return concat('"', join(split(text, '"'), "\"\""), '"');
}

} // namespace moduscope
