#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace moduscope {

/// A pattern for dotted names. `?` and `*` stay within a component and `**` crosses them; as a
/// whole component, `**.` also matches no component at all. A backslash makes the next
/// character plain. Matching takes time linear in the name.
class Glob {
public:
    explicit Glob(std::string_view pattern);

    bool matches(std::string_view name) const;
    /// The pattern without its backslashes.
    const std::string& text() const { return m_text; }

private:
    enum class Kind { Letter, AnyLetter, Within, Across, MaybeNoComponents };
    struct Token {
        Kind kind;
        char letter = 0;
    };

    void followEmptyMatches(std::vector<char>& states) const;

    std::vector<Token> m_tokens;
    std::string m_text;
    bool m_hasWildcards = false;
};

} // namespace moduscope
