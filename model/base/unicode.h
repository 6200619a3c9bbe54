#pragma once

#include <string>
#include <string_view>

namespace moduscope {

/// In Unicode's NFC. macOS writes the names of files decomposed, and keyboards write them composed.
std::string composed(std::string_view text);

/// What the spellings of one class name have in common. Case, spaces and underscores do not count,
/// nor do marks that join two words or a final full stop: "T-shirt/top" and "t_shirt_top" become
/// one. Signs count, so "C++" and "C", or "A-" and "A", stay apart.
std::string spellingKey(std::string_view name);

/// Takes the whole characters from the front of `bytes`, and leaves only the start of one more.
/// Bytes that are not UTF-8 become U+FFFD.
std::string takeCharacters(std::string& bytes);

} // namespace moduscope
