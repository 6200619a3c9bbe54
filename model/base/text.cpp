#include "model/base/text.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <iomanip>
#include <locale>
#include <numeric>
#include <set>
#include <system_error>
#include <tuple>

namespace moduscope {
namespace {

size_t editDistance(std::string_view from, std::string_view to)
{
    std::vector<size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), size_t{0});
    for (const char letter : from) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i < row.size(); ++i) {
            const size_t substituted = diagonal + (letter == to[i - 1] ? 0 : 1);
            diagonal = row[i];
            row[i] = std::min({substituted, row[i] + 1, row[i - 1] + 1});
        }
    }
    return row.back();
}

} // namespace

std::string inQuotes(std::string_view text)
{
    return concat('\'', text, '\'');
}

std::string lowercase(std::string_view text)
{
    std::string result(text);
    for (char& letter : result)
        letter = std::tolower(letter, std::locale::classic());
    return result;
}

std::string causeOf(int code)
{
    return lowercase(std::generic_category().message(code));
}

std::string loosely(std::string_view name)
{
    std::string key = lowercase(name);
    std::erase_if(key,
                  [](unsigned char letter) { return letter < 128 && std::isalnum(letter) == 0; });
    return key;
}

std::string_view trimmed(std::string_view text)
{
    constexpr std::string_view blanks = " \t\r\n";
    const size_t first = text.find_first_not_of(blanks);
    if (first == std::string_view::npos)
        return {};
    return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

Strings split(std::string_view text, char separator)
{
    Strings parts(1);
    for (const char letter : text) {
        if (letter == separator)
            parts.emplace_back();
        else
            parts.back() += letter;
    }
    return parts;
}

std::string join(const Strings& parts, std::string_view separator)
{
    std::string result;
    for (size_t i = 0; i < parts.size(); ++i)
        result.append(i == 0 ? std::string_view() : separator).append(parts[i]);
    return result;
}

std::string abridged(const Strings& parts, size_t limit)
{
    if (parts.size() <= limit)
        return join(parts);
    const Strings shown(parts.begin(), parts.begin() + std::ptrdiff_t(limit));
    return concat(join(shown), " and ", parts.size() - limit, " more");
}

std::string shortened(std::string_view text, size_t limit)
{
    if (text.size() <= limit)
        return std::string(text);
    while (limit > 0 && (uint8_t(text[limit]) & 0xC0) == 0x80) // not within a UTF-8 character
        --limit;
    return concat(text.substr(0, limit), "…");
}

bool naturallyBefore(std::string_view left, std::string_view right)
{
    // A run of digits sorts by its length without leading zeros, then as text. A dot comes first.
    const auto takeToken = [](std::string_view& text) {
        const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
        const std::string_view token = text.substr(0, std::max<size_t>(1, digits));
        const size_t zeros = std::min(token.find_first_not_of('0'), token.size());
        const int rank = digits > 0 ? '0' : token.front() == '.' ? -1 : uint8_t(token.front());
        text.remove_prefix(token.size());
        return std::tuple(rank, token.size() - zeros, token.substr(zeros), zeros);
    };
    auto common = size_t(std::ranges::mismatch(left, right).in1 - left.begin());
    while (common > 0 && std::isdigit(uint8_t(left[common - 1])) != 0)
        --common;
    left.remove_prefix(common);
    right.remove_prefix(common);
    while (!left.empty() && !right.empty()) {
        const auto mine = takeToken(left);
        if (const auto theirs = takeToken(right); mine != theirs)
            return mine < theirs;
    }
    return !right.empty();
}

std::string realText(double number)
{
    if (std::isnan(number))
        return "nan";
    const bool isModest = number == 0 || (std::abs(number) >= 1e-4 && std::abs(number) < 1e16);
    std::array<char, 32> buffer = {};
    std::string text(
        buffer.data(),
        std::to_chars(buffer.begin(), buffer.end(), number,
                      isModest ? std::chars_format::fixed : std::chars_format::scientific)
            .ptr);
    return isModest && text.find('.') == std::string::npos ? text + ".0" : text;
}

std::string bytesText(int64_t bytes)
{
    auto size = double(bytes);
    for (const char* unit : {" kB", " MB", " GB", " TB"}) {
        size /= 1000;
        if (bytes >= 1000 && size < 999.5)
            return concat(std::fixed, std::setprecision(size < 99.95 ? 1 : 0), size, unit);
    }
    return counted(bytes, "byte");
}

std::string groupedDigits(int64_t number)
{
    std::string digits = std::to_string(number);
    const std::ptrdiff_t sign = number < 0 ? 1 : 0;
    for (std::ptrdiff_t at = std::ssize(digits) - 3; at > sign; at -= 3)
        digits.insert(size_t(at), 1, ',');
    return digits;
}

std::string counted(int64_t number, std::string_view noun, std::string_view plural)
{
    if (number == 1)
        return concat("1 ", noun);
    return concat(groupedDigits(number), ' ', plural.empty() ? concat(noun, 's') : concat(plural));
}

std::string suggestion(std::string_view name, const Strings& candidates)
{
    constexpr size_t shown = 3;
    const std::string wanted = lowercase(name);
    const size_t tolerance = std::max<size_t>(2, wanted.size() / 3);
    std::set<std::pair<size_t, std::string>> ranked;
    for (const std::string& candidate : candidates) {
        const std::string folded = lowercase(candidate);
        const size_t lengthGap =
            std::max(wanted.size(), folded.size()) - std::min(wanted.size(), folded.size());
        size_t distance = lengthGap > tolerance ? lengthGap : editDistance(wanted, folded);
        if (!wanted.empty() && folded.find(wanted) != std::string::npos)
            distance = std::min(distance, tolerance);
        if (distance <= tolerance && !candidate.empty())
            ranked.emplace(distance, candidate);
    }
    Strings best;
    for (auto it = ranked.begin(); it != ranked.end() && best.size() < shown; ++it)
        best.push_back(inQuotes(it->second));
    return best.empty() ? std::string() : concat(" Did you mean ", join(best, " or "), '?');
}

std::string joinPath(std::string_view prefix, std::string_view name)
{
    std::string path(prefix);
    if (!path.empty() && !name.empty())
        path += '.';
    return path.append(name);
}

std::string_view lastComponent(std::string_view dotted)
{
    const size_t dot = dotted.rfind('.');
    return dot == std::string_view::npos ? dotted : dotted.substr(dot + 1);
}

std::string_view parentPath(std::string_view dotted)
{
    const size_t dot = dotted.rfind('.');
    return dot == std::string_view::npos ? std::string_view() : dotted.substr(0, dot);
}

} // namespace moduscope
