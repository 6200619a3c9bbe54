#include "model/base/error.h"
#include "model/base/limits.h"
#include "model/core/selector.h"
#include "model/core/slices.h"

#include <array>

namespace moduscope {
namespace {

using Field = Selector::Field;

constexpr auto prefixes = std::to_array<std::pair<std::string_view, Field>>({
    {"type:", Field::Type},
    {"op:", Field::Op},
    {"param:", Field::Param},
    {"dtype:", Field::Dtype},
});

/// Splits at any of `separators` that no backslash precedes. The backslashes stay.
Strings splitUnescaped(std::string_view text, std::string_view separators)
{
    Strings parts(1);
    for (size_t i = 0; i < text.size(); ++i) {
        if (separators.find(text[i]) != std::string_view::npos) {
            parts.emplace_back();
            continue;
        }
        if (text[i] == '\\' && i + 1 < text.size())
            parts.back() += text[i++];
        parts.back() += text[i];
    }
    return parts;
}

Selector::Term parseTerm(std::string_view word)
{
    checkLimit(std::ssize(word), limit::termBytes, "bytes", "a term");
    bool negated = false;
    for (; word.starts_with('!'); word.remove_prefix(1))
        negated = !negated;
    if (word.empty())
        fail("'!' must come right before what it leaves out, as in '!fc'");

    const auto term = [&](Field field, std::string_view pattern) {
        const bool isName = field == Field::Path || field == Field::Param;
        const std::string typed(pattern);
        return Selector::Term{field, Glob(pattern), negated, std::string(word),
                              isName && hasSlice(typed) ? typed : ""};
    };
    if (word == "frozen" || word == "trainable")
        return term(word == "frozen" ? Field::Frozen : Field::Trainable, {});
    for (const auto& [prefix, field] : prefixes) {
        if (word == prefix)
            fail(inQuotes(prefix), " needs a name right after it");
        if (word.starts_with(prefix))
            return term(field, word.substr(prefix.size()));
    }
    if (const Strings parts = splitUnescaped(withoutSlices(std::string(word)), ":");
        parts.size() > 1)
        fail(inQuotes(parts.front() + ':'), " is not one of type:, op:, param: and dtype:");
    return term(Field::Path, word == "." ? std::string_view() : word);
}

} // namespace

Selector::Selector(std::string_view text)
    : m_text(text)
{
    inContext(concat("selector ", inQuotes(shortened(text, 200))), [&] {
        checkLimit(std::ssize(text), limit::selectorBytes, "bytes");
        Allowance terms(limit::selectorTerms, "terms");
        for (const std::string& alternative : splitUnescaped(text, ",")) {
            Clause clause;
            for (const std::string& word : splitUnescaped(alternative, " \t\r\n")) {
                if (word.empty())
                    continue;
                terms.spend();
                clause.push_back(parseTerm(word));
            }
            if (!clause.empty())
                m_clauses.push_back(std::move(clause));
        }
        if (m_clauses.empty())
            fail("it is empty; '.' stands for the whole model");
    });
}

std::string Selector::escape(std::string_view path)
{
    if (path.empty())
        return ".";
    std::string text = path == "frozen" || path == "trainable" ? "\\" : "";
    for (const char letter : path) {
        if (std::string_view("\\*?!:, \t\r\n").find(letter) != std::string_view::npos)
            text += '\\';
        text += letter;
    }
    return text;
}

} // namespace moduscope
