#include "model/formats/class_lists.h"

#include "model/base/json.h"
#include "model/base/records.h"
#include "model/base/table.h"

#include <algorithm>
#include <regex>
#include <set>

namespace moduscope {
namespace {

using Json = nlohmann::json;
using Entries = ClassNames::Entries;

constexpr std::string_view digits = "0123456789";

std::optional<int64_t> idIn(std::string_view text)
{
    const std::optional<int64_t> id = wholeNumberIn(trimmed(text));
    return id >= 0 ? id : std::nullopt;
}

void add(Entries& entries, int64_t id, Strings names)
{
    const auto [entry, isNew] = entries.try_emplace(id, names);
    if (!isNew && entry->second != names)
        fail("the id ", id, " is given to both ", inQuotes(entry->second.back()), " and ",
             inQuotes(names.back()));
}

Strings namesIn(const Json& value)
{
    if (value.is_string())
        return {value.get<std::string>()};
    if (!value.is_array() || value.empty() || !value.back().is_string())
        fail("expected a class name, not ", shortened(jsonText(value), 40));
    return value.get<Strings>();
}

Entries fromJson(Json json)
{
    for (const char* key : {"id2label", "label2id", "label_names", "class_names", "categories"}) {
        if (json.is_object() && json.contains(key) && json.at(key).is_structured())
            json = Json(json.at(key));
    }
    const auto idOf = [](const Json& value) {
        return idIn(value.is_string() ? value.get<std::string>() : jsonText(value));
    };
    Entries entries;
    // The keys of a list are its indices.
    for (const auto& item : json.items()) {
        const Json& value = item.value();
        if (value.contains("name") && idOf(value.value("id", Json())))
            add(entries, *idOf(value.at("id")), namesIn(value.at("name")));
        else if (idIn(item.key()) && !value.is_number())
            add(entries, *idIn(item.key()), namesIn(value));
        else if (idOf(value) && json.is_object())
            add(entries, *idOf(value), {item.key()});
        else
            fail("the entry ", inQuotes(item.key()), " is not a pair of a class id and a name");
    }
    return entries;
}

/// A Python dict, list or tuple of strings and whole numbers, in JSON's spelling.
std::string jsonOfPython(std::string_view text)
{
    std::string json;
    for (size_t at = 0; at < text.size(); ++at) {
        const char letter = text[at];
        if (letter == '\'' || letter == '"') {
            json += '"';
            for (++at; at < text.size() && text[at] != letter; ++at) {
                const bool isEscape = text[at] == '\\' && at + 1 < text.size();
                at += isEscape ? 1 : 0;
                json += text[at] == '"' || (isEscape && text[at] != '\'') ? "\\" : "";
                json += text[at];
            }
            json += '"';
        } else if (digits.find(letter) != digits.npos) {
            const size_t end = std::min(text.find_first_not_of(digits, at), text.size());
            const std::string_view number = text.substr(at, end - at);
            const size_t next = text.find_first_not_of(' ', end);
            json +=
                next != text.npos && text[next] == ':' ? concat('"', number, '"') : concat(number);
            at = end - 1;
        } else if (letter == '#') {
            at = std::min(text.find('\n', at), text.size());
        } else if (letter == ']' || letter == ')' || letter == '}') {
            if (json.ends_with(','))
                json.pop_back();
            json += letter == '}' ? '}' : ']';
        } else if (std::isspace(uint8_t(letter)) == 0) {
            json += letter == '(' ? '[' : letter;
        }
    }
    return json;
}

/// The brackets and what is in them, if the text is `[...]` or `name = {...}`. Else empty.
std::string_view literalIn(std::string_view text)
{
    static const std::regex assignment(R"(^\w+ *= *)");
    const std::string start(text.substr(0, 100));
    if (std::smatch match; std::regex_search(start, match, assignment))
        text.remove_prefix(match.length());
    const bool isList = text.starts_with('[') && text.ends_with(']');
    const bool isTuple = (text.starts_with("('") || text.starts_with("(\"")) && text.ends_with(')');
    return text.starts_with('{') || isList || isTuple ? text : std::string_view();
}

Entries fromLiteral(std::string_view text)
{
    checkJsonLimits(text);
    const std::string converted = Json::accept(text) ? std::string() : jsonOfPython(text);
    // If it is neither, JSON's error is the one that names a place in the file.
    return fromJson(parseJson<Json>(Json::accept(converted) ? converted : text));
}

/// Empty unless a column has ids, and another one names.
Entries fromTable(std::string_view text)
{
    std::optional<Table> table;
    try {
        table.emplace(text);
    } catch (const Error&) {
        return {}; // names with commas in them are no table
    }
    const auto hasIds = [&](size_t column, size_t first) {
        std::set<int64_t> ids;
        for (size_t row = first; row < table->rowCount(); ++row) {
            if (const auto id = idIn(table->cell(row, column)); !id || !ids.insert(*id).second)
                return false;
        }
        return !ids.empty();
    };
    std::vector<size_t> idColumns;
    std::vector<size_t> others;
    for (size_t column = 0; column < table->columnCount(); ++column)
        (hasIds(column, 1) ? idColumns : others).push_back(column);
    if (idColumns.empty() || others.empty())
        return {};
    if (!idIn(table->cell(0, idColumns.front())))
        table->takeHeader();
    const auto named = [&](const std::vector<size_t>& columns, const Strings& endings,
                           size_t usual) {
        for (const std::string& ending : endings) {
            for (const size_t column : columns) {
                if (!table->header().empty() && loosely(table->header()[column]).ends_with(ending))
                    return column;
            }
        }
        return usual;
    };
    const size_t ids = named(idColumns, {"classid", "labelid", "id", "label"}, idColumns.front());
    const size_t shown = named(others, {"name", "label", "class"}, others.front());
    Entries entries;
    for (size_t row = 0; row < table->rowCount(); ++row) {
        Strings names;
        for (const size_t column : others) {
            if (column != shown && !table->cell(row, column).empty())
                names.emplace_back(table->cell(row, column));
        }
        names.emplace_back(table->cell(row, shown));
        add(entries, idIn(table->cell(row, ids)).value(), std::move(names));
    }
    return entries;
}

std::string_view unquoted(std::string_view name)
{
    const bool isQuoted =
        name.size() > 2 && name.front() == name.back() && (name[0] == '\'' || name[0] == '"');
    return isQuoted ? name.substr(1, name.size() - 2) : name;
}

/// "n01440764 tench" has a WordNet id as its alias.
Strings namesInLine(std::string_view line)
{
    static const std::regex wordNetId(R"(n\d{8}[\s,])");
    if (std::regex_match(std::string(line.substr(0, 10)), wordNetId))
        return {std::string(line.substr(0, 9)), std::string(trimmed(line.substr(10)))};
    return {std::string(line)};
}

/// Lines such as "0 red", "1: green" or "blue 2". Empty unless all have an id on that side.
Entries fromNumberedLines(const Strings& lines, bool idComesFirst)
{
    constexpr std::string_view marks = " \t:,;=.)";
    Entries entries;
    std::set<std::string> distinct;
    for (const std::string_view line : lines) {
        const size_t border =
            idComesFirst ? line.find_first_not_of(digits) : line.find_last_not_of(digits);
        if (border == line.npos || marks.find(line[border]) == marks.npos)
            return {};
        const auto id = idIn(idComesFirst ? line.substr(0, border) : line.substr(border + 1));
        std::string_view name =
            idComesFirst ? trimmed(line.substr(border + 1)) : trimmed(line.substr(0, border));
        if (!idComesFirst && name.ends_with(':'))
            name.remove_suffix(1);
        name = unquoted(name);
        if (!id || name.empty() || (line[border] == '.' && numberIn(name)) || entries.contains(*id))
            return {};
        entries[*id] = namesInLine(name);
        entries[*id].emplace(entries[*id].begin(), line);
        distinct.emplace(name);
    }
    // "20 km/h" and "50 km/h" are names, and so are "1 star", "2 stars" and "3 stars".
    const bool areIds = !entries.empty() && entries.begin()->first <= 1
        && entries.rbegin()->first <= 2 * std::ssize(entries)
        && 4 * distinct.size() > 3 * entries.size();
    return areIds ? entries : Entries();
}

} // namespace

Entries parseClassList(std::string_view text, bool mustBeJson)
{
    // Copied from a model card, a list may still be in its fence.
    if (const size_t end = text.rfind("\n```"); text.starts_with("```") && end != text.npos)
        text = text.substr(text.find('\n'), end - text.find('\n'));
    if (const std::string_view literal = literalIn(trimmed(text)); !literal.empty() || mustBeJson)
        return fromLiteral(literal.empty() ? text : literal);

    std::string unixText(text);
    std::ranges::replace(unixText, '\r', '\n');
    Strings lines;
    for (const std::string& line : split(unixText, '\n')) {
        if (!bare(line).empty())
            lines.emplace_back(bare(line));
    }
    if (!lines.empty() && lines.front() == "names:") // as in YOLO's data.yaml
        lines.erase(lines.begin());
    Entries entries = fromTable(text);
    for (const bool idComesFirst : {true, false}) {
        if (entries.empty())
            entries = fromNumberedLines(lines, idComesFirst);
    }
    if (!entries.empty())
        return entries;
    if (lines.size() == 1) {
        lines = split(lines.front(), ',');
        std::erase(lines, "");
    }
    for (size_t id = 0; id < lines.size(); ++id)
        entries[int64_t(id)] = namesInLine(unquoted(trimmed(lines[id])));
    return entries;
}

} // namespace moduscope
