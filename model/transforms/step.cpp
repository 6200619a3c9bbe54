#include "model/transforms/step.h"

#include "model/base/error.h"
#include "model/core/origin.h"

#include <regex>
#include <set>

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

std::vector<int64_t> parseIndices(std::string_view text)
{
    static const std::regex range(R"((\d{1,6})(?: *- *(\d{1,6}))?)");
    std::set<int64_t> indices;
    for (const std::string& item : parseList(text)) {
        std::smatch match;
        if (!std::regex_match(item, match, range)
            || (match[2].matched && std::stoi(match[2]) < std::stoi(match[1])))
            fail(inQuotes(item), " is neither a number from 0 nor a range such as 3-5");
        for (int index = std::stoi(match[1]), last = std::stoi(match[match[2].matched ? 2 : 1]);
             index <= last; ++index)
            indices.insert(index);
    }
    return {indices.begin(), indices.end()};
}

std::string describe(const Step& step)
{
    Strings details;
    for (const auto& [name, value] : step.options) {
        if (name == readingOption)
            continue;
        if (const auto* path = name == "data" ? std::get_if<std::string>(&value) : nullptr)
            details.push_back("data " + displayName(*path));
        else if (const bool* flag = std::get_if<bool>(&value))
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
