#include "model/base/glob.h"

#include <algorithm>

namespace moduscope {

constexpr size_t wordBits = 64;

Glob::Glob(std::string_view pattern)
{
    std::vector<std::pair<Kind, char>> tokens;
    for (size_t i = 0; i < pattern.size(); ++i) {
        Kind kind = Kind::Letter;
        if (pattern[i] == '\\' && i + 1 < pattern.size()) {
            ++i;
        } else if (pattern.substr(i).starts_with("**")) {
            if ((i == 0 || pattern[i - 1] == '.') && pattern.substr(i).starts_with("**."))
                tokens.emplace_back(Kind::MaybeNoComponents, 0);
            kind = Kind::Across;
            m_text += pattern[i++];
        } else if (pattern[i] == '*' || pattern[i] == '?') {
            kind = pattern[i] == '*' ? Kind::Within : Kind::AnyLetter;
        }
        tokens.emplace_back(kind, pattern[i]);
        m_text += pattern[i];
        m_hasWildcards = m_hasWildcards || kind != Kind::Letter;
    }
    if (!m_hasWildcards)
        return;
    m_masks.resize(tokens.size() / wordBits + 1);
    for (const auto& [kind, letter] : tokens)
        addToken(kind, letter);
}

void Glob::addToken(Kind kind, char letter)
{
    Masks& masks = m_masks[m_tokenCount / wordBits];
    const Word bit = Word{1} << (m_tokenCount++ % wordBits);
    for (size_t byte = 0; byte < masks.stay.size(); ++byte) {
        if (kind == Kind::Across || (kind == Kind::Within && byte != '.'))
            masks.stay[byte] |= bit;
        if ((kind == Kind::Letter && byte == uint8_t(letter))
            || (kind == Kind::AnyLetter && byte != '.'))
            masks.advance[byte] |= bit;
    }
    masks.optional |= kind == Kind::Letter || kind == Kind::AnyLetter ? 0 : bit;
    masks.skipping |= kind == Kind::MaybeNoComponents ? bit : 0;
}

template <typename States> bool Glob::run(States states, std::string_view name) const
{
    const auto followEmptyMatches = [&] {
        Word carry = 0;
        for (size_t i = 0; i < states.size(); ++i) {
            Word& word = states[i] |= carry;
            const Masks& masks = m_masks[i];
            for (Word before = 0; before != word;) {
                before = word;
                word |= (word & masks.optional) << 1 | (word & masks.skipping) << 3;
            }
            carry = (word & masks.optional) >> (wordBits - 1)
                | (word & masks.skipping) >> (wordBits - 3);
        }
    };
    states[0] = 1;
    followEmptyMatches();
    for (const uint8_t letter : name) {
        Word carry = 0;
        for (size_t i = 0; i < states.size(); ++i) {
            const Word advancing = states[i] & m_masks[i].advance[letter];
            states[i] = (states[i] & m_masks[i].stay[letter]) | advancing << 1 | carry;
            carry = advancing >> (wordBits - 1);
        }
        followEmptyMatches();
    }
    return (states.back() >> (m_tokenCount % wordBits) & 1) != 0;
}

bool Glob::matches(std::string_view name) const
{
    if (!m_hasWildcards)
        return name == m_text;
    return m_masks.size() == 1 ? run(std::array<Word, 1>(), name)
                               : run(std::vector<Word>(m_masks.size()), name);
}
} // namespace moduscope
