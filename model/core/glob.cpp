#include "model/core/glob.h"

#include <algorithm>

namespace moduscope {

Glob::Glob(std::string_view pattern)
{
    for (size_t i = 0; i < pattern.size(); ++i) {
        Kind kind = Kind::Letter;
        if (pattern[i] == '\\' && i + 1 < pattern.size()) {
            ++i;
        } else if (pattern.substr(i).starts_with("**")) {
            if ((i == 0 || pattern[i - 1] == '.') && pattern.substr(i).starts_with("**."))
                m_tokens.push_back({Kind::MaybeNoComponents});
            kind = Kind::Across;
            m_text += pattern[i++];
        } else if (pattern[i] == '*' || pattern[i] == '?') {
            kind = pattern[i] == '*' ? Kind::Within : Kind::AnyLetter;
        }
        m_tokens.push_back({kind, pattern[i]});
        m_text += pattern[i];
        m_hasWildcards = m_hasWildcards || kind != Kind::Letter;
    }
}

void Glob::followEmptyMatches(std::vector<char>& states) const
{
    for (size_t i = 0; i < m_tokens.size(); ++i) {
        const Kind kind = m_tokens[i].kind;
        if (states[i] == 0 || kind == Kind::Letter || kind == Kind::AnyLetter)
            continue;
        states[i + 1] = 1;
        if (kind == Kind::MaybeNoComponents)
            states[i + 3] = 1; // past the "**" and the dot
    }
}

bool Glob::matches(std::string_view name) const
{
    if (!m_hasWildcards)
        return name == m_text;

    // states[i] says that the tokens before i can match what has been read.
    std::vector<char> states(m_tokens.size() + 1);
    std::vector<char> next(states.size());
    states[0] = 1;
    followEmptyMatches(states);
    for (const char letter : name) {
        std::ranges::fill(next, 0);
        for (size_t i = 0; i < m_tokens.size(); ++i) {
            if (states[i] == 0)
                continue;
            const Kind kind = m_tokens[i].kind;
            if (kind == Kind::Across || (kind == Kind::Within && letter != '.'))
                next[i] = 1;
            else if ((kind == Kind::Letter && letter == m_tokens[i].letter)
                     || (kind == Kind::AnyLetter && letter != '.'))
                next[i + 1] = 1;
        }
        followEmptyMatches(next);
        states.swap(next);
    }
    return states.back() != 0;
}

} // namespace moduscope
