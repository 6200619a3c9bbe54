#pragma once

#include <cstdint>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace moduscope {

using Strings = std::vector<std::string>;

template <typename... Parts> std::string concat(const Parts&... parts)
{
    std::ostringstream stream;
    stream.imbue(std::locale::classic());
    (stream << ... << parts);
    return stream.str();
}

std::string inQuotes(std::string_view text);
/// Only A to Z change, whatever the locale.
std::string lowercase(std::string_view text);
/// What an `errno` means: "no space left on device".
std::string causeOf(int code);
/// For the names of columns: in lower case, without spaces and punctuation. "True label" and
/// "true_label" become one.
std::string loosely(std::string_view name);
std::string_view trimmed(std::string_view text);
Strings split(std::string_view text, char separator);
std::string join(const Strings& parts, std::string_view separator = ", ");

/// Like join(), but past `limit` parts it ends in "and N more".
std::string abridged(const Strings& parts, size_t limit = 5);

/// The text, or if it is longer than `limit` bytes its start and an ellipsis.
std::string shortened(std::string_view text, size_t limit);

/// Orders names as people do: "layer2" before "layer10", and a module's contents together.
bool naturallyBefore(std::string_view left, std::string_view right);

/// As Python prints a float: "0.1", "2.0", "1e-05", "nan".
std::string realText(double number);
/// "512 bytes", "46.8 MB".
std::string bytesText(int64_t bytes);

/// "11,689,512".
std::string groupedDigits(int64_t number);

/// "1 tensor", "3 tensors". Pass `plural` where adding an s is wrong.
std::string counted(int64_t number, std::string_view noun, std::string_view plural = {});

/// " Did you mean a or b?" for the candidates closest to `name`; empty when none is close.
std::string suggestion(std::string_view name, const Strings& candidates);

/// Joins module path components; the root's path is empty.
std::string joinPath(std::string_view prefix, std::string_view name);

/// What follows the last dot: a tensor's own name, or a class without its package.
std::string_view lastComponent(std::string_view dotted);

/// What precedes the last dot.
std::string_view parentPath(std::string_view dotted);

} // namespace moduscope
