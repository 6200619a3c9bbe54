#pragma once

#include <array>
#include <cstdint>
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
    bool hasWildcards() const { return m_hasWildcards; }
    /// The pattern without its backslashes.
    const std::string& text() const { return m_text; }

private:
    /// A set of states, in which bit i says that the tokens before i can match what has been read.
    /// One step moves all of them at once, since filtering a large tree reads millions of letters.
    using Word = uint64_t;
    /// For 64 consecutive tokens.
    struct Masks {
        /// By letter: the tokens that it completes, and the wildcards that it extends.
        std::array<Word, 256> advance = {};
        std::array<Word, 256> stay = {};
        /// The tokens that may match nothing, and those that may skip the `**.` after them.
        Word optional = 0;
        Word skipping = 0;
    };
    enum class Kind { Letter, AnyLetter, Within, Across, MaybeNoComponents };

    void addToken(Kind kind, char letter);
    template <typename States> bool run(States states, std::string_view name) const;

    std::vector<Masks> m_masks;
    size_t m_tokenCount = 0;
    std::string m_text;
    bool m_hasWildcards = false;
};

} // namespace moduscope
