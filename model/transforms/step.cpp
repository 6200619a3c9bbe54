#include "model/transforms/step.h"

#include "model/base/error.h"

namespace moduscope {

namespace {

std::string escaped(std::string_view text, std::string_view separators)
{
    std::string result;
    for (const char letter : text)
        result.append(separators.find(letter) != std::string_view::npos ? "\\" : "") += letter;
    return result;
}

/// Only the backslashes before separators go: a pattern needs its others.
Strings splitAt(char separator, std::string_view text)
{
    Strings parts(1);
    for (size_t i = 0; i < text.size(); ++i) {
        if (text[i] == separator)
            parts.emplace_back();
        else
            parts.back() +=
                text[i] == '\\' && text.substr(i + 1).starts_with(separator) ? text[++i] : text[i];
    }
    for (std::string& part : parts)
        part = std::string(trimmed(part));
    return parts;
}

} // namespace

std::string listText(const Strings& items)
{
    Strings parts;
    for (const std::string& item : items)
        parts.push_back(escaped(item, ","));
    return join(parts);
}

Strings parseList(std::string_view text)
{
    Strings items = splitAt(',', text);
    std::erase(items, "");
    return items;
}

std::string pairsText(const Pairs& pairs)
{
    Strings parts;
    for (const auto& [from, to] : pairs)
        parts.push_back(escaped(from, ",=") + '=' + escaped(to, ",="));
    return join(parts);
}

Pairs parsePairs(std::string_view text)
{
    Pairs pairs;
    for (const std::string& item : parseList(text)) {
        const Strings sides = splitAt('=', item);
        if (sides.size() != 2)
            fail(inQuotes(item), " is not a pair such as old=new");
        pairs.emplace_back(sides[0], sides[1]);
    }
    return pairs;
}

std::string describe(const Step& step)
{
    Strings details;
    for (const auto& [name, value] : step.options) {
        if (const bool* flag = std::get_if<bool>(&value))
            details.push_back(*flag ? name : "no " + name);
        else
            details.push_back(name
                              + std::visit([](const auto& v) { return concat(' ', v); }, value));
    }
    if (step.leafOnly)
        details.emplace_back("leaf_only");
    // These pick their own part of the model, so "all" would mislead.
    const bool picks = step.op == "head" || step.op == "set_tensors";
    const char* whole = picks ? "" : " all";
    return concat(step.op, step.select == "." ? whole : ' ' + step.select,
                  details.empty() ? "" : concat(" (", join(details), ')'));
}

} // namespace moduscope
