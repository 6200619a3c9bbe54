#pragma once

#include "model/base/text.h"

namespace moduscope {

/// Splits delimited text into records. A quote that does not enclose a whole field is an ordinary
/// character, as it is in most TSV files.
class RecordReader {
public:
    RecordReader(std::string_view text, char separator)
        : m_text(text)
        , m_separator(separator)
    {
    }

    /// Reads the next record that has anything in it. False at the end.
    bool next();

    /// Without quotes, and without spaces around a field unless they stand within its quotes.
    const Strings& fields() const { return m_fields; }
    /// How many there are up to the last that is not empty.
    size_t usedWidth() const;
    /// Where the record starts, counting from 1.
    int64_t line() const { return m_recordLine; }

private:
    std::string readField();
    size_t closingQuote(size_t opening) const;

    std::string_view m_text;
    char m_separator;
    size_t m_position = 0;
    int64_t m_line = 1;
    int64_t m_recordLine = 0;
    Strings m_fields;
};

/// Like trimmed(), but also without the no-break spaces that come with pasted text.
std::string_view bare(std::string_view text);

struct Dialect {
    char separator = ',';
    /// The usual number of fields in a record.
    size_t width = 1;
};

/// The separator that gives the most records of one width, judged from the start of the text.
Dialect guessDialect(std::string_view text, std::string_view separators);

} // namespace moduscope
