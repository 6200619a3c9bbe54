#include "model/base/records.h"

#include "model/base/limits.h"

#include <algorithm>
#include <functional>
#include <map>

namespace moduscope {
namespace {

constexpr size_t none = std::string_view::npos;

} // namespace

std::string_view bare(std::string_view text)
{
    constexpr std::string_view noBreak = "\xC2\xA0";
    for (text = trimmed(text); text.starts_with(noBreak);)
        text = trimmed(text.substr(noBreak.size()));
    while (text.ends_with(noBreak))
        text = trimmed(text.substr(0, text.size() - noBreak.size()));
    return text;
}

size_t RecordReader::usedWidth() const
{
    return m_fields.rend()
        - std::find_if_not(m_fields.rbegin(), m_fields.rend(),
                           [](const std::string& field) { return bare(field).empty(); });
}

size_t RecordReader::closingQuote(size_t opening) const
{
    size_t quote = m_text.find('"', opening + 1);
    while (quote != none && m_text.substr(quote).starts_with("\"\""))
        quote = m_text.find('"', quote + 2);
    if (quote == none)
        return none;
    const size_t after = m_text.find_first_not_of(' ', quote + 1);
    if (after != none && m_text[after] != m_separator && m_text[after] != '\n'
        && m_text[after] != '\r')
        return none;
    // Two stray quotes in different rows of a TSV file must not join them.
    const std::string_view inside = m_text.substr(opening, quote - opening);
    const bool spansRows =
        m_separator == '\t' && inside.find('\t') != none && inside.find_first_of("\r\n") != none;
    return spansRows ? none : quote;
}

std::string RecordReader::readField()
{
    const size_t start = m_text.find_first_not_of(' ', m_position);
    const size_t closing = start != none && m_text[start] == '"' ? closingQuote(start) : none;
    const size_t first = m_position;
    if (closing != none)
        m_position = closing;
    while (m_position < m_text.size() && m_text[m_position] != m_separator
           && m_text[m_position] != '\n' && m_text[m_position] != '\r')
        ++m_position;
    if (closing == none)
        return std::string(bare(m_text.substr(first, m_position - first)));

    std::string field;
    for (size_t i = start + 1; i < closing; i += m_text[i] == '"' ? 2 : 1) {
        if (!m_text.substr(i).starts_with("\r\n"))
            field += m_text[i] == '\r' ? '\n' : m_text[i];
    }
    m_line += std::ranges::count(field, '\n');
    return field;
}

bool RecordReader::next()
{
    while (m_position < m_text.size()) {
        m_recordLine = m_line;
        m_fields.clear();
        m_fields.push_back(readField());
        while (m_position < m_text.size() && m_text[m_position] == m_separator) {
            if (std::ssize(m_fields) == limit::columns)
                fail("line ", m_recordLine, " has more than ", groupedDigits(limit::columns),
                     " cells");
            ++m_position;
            m_fields.push_back(readField());
        }
        m_position += m_text.substr(m_position).starts_with("\r\n") ? 2 : 1;
        ++m_line;
        if (usedWidth() > 0)
            return true;
    }
    return false;
}

Dialect guessDialect(std::string_view text, std::string_view separators)
{
    constexpr int sampled = 200;
    Dialect best{separators.back()};
    double bestShare = 0;
    for (const char separator : separators) {
        RecordReader reader(text, separator);
        std::map<size_t, int> widths;
        int records = 0;
        for (; records < sampled && reader.next(); ++records)
            ++widths[reader.fields().size()];
        widths.erase(1);
        for (const auto& [width, count] : widths) {
            const double share = double(count) / records;
            const bool isBetter =
                separator == best.separator ? share >= bestShare : share > bestShare;
            if (isBetter && share > 0.25) {
                best = {separator, width};
                bestShare = share;
            }
        }
    }
    return best;
}

} // namespace moduscope
