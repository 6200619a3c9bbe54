#include "model/document/fixed_text.h"

#include <array>
#include <charconv>

namespace moduscope {

QString fixedText(double value, int decimals)
{
    // As Python rounds a tie, which QString::number() does not.
    std::array<char, 400> text;
    const auto end =
        std::to_chars(text.begin(), text.end(), value, std::chars_format::fixed, decimals).ptr;
    return QString::fromLatin1(text.data(), end - text.data());
}

QString percentText(double fraction, int decimals)
{
    return fixedText(100 * fraction, decimals) + '%';
}

} // namespace moduscope
