#include "model/data/labels/label_map.h"

#include "model/base/json.h"
#include "model/base/table.h"
#include "model/base/unicode.h"
#include "model/import/packed_table.h"

#include <algorithm>

namespace moduscope {
namespace {

constexpr const char* leftOut = "-100";

/// An id in one spelling, so that 3.0 is 3.
std::string canonical(std::string_view label)
{
    const std::optional<int64_t> id = wholeNumberIn(trimmed(label));
    return id ? std::to_string(*id) : composed(trimmed(label));
}

void add(LabelMap& map, std::string_view label, std::string_view target)
{
    if (trimmed(label).empty() || trimmed(target).empty())
        fail("the entry for ", inQuotes(concat(label, target)),
             " lacks one side. To leave a label out, map it to ", leftOut);
    const auto [entry, isNew] = map.targets.emplace(canonical(label), canonical(target));
    if (!isNew && entry->second != canonical(target))
        fail(inQuotes(label), " is mapped to both ", inQuotes(entry->second), " and ",
             inQuotes(target));
}

void readJson(std::string_view text, LabelMap& map)
{
    const OrderedJson json = parseJson(text);
    if (!json.is_object())
        fail(R"(expected an object such as {"kitten": "cat"})");
    for (const auto& [label, target] : json.items()) {
        if (target.is_structured() || target.is_boolean())
            fail(inQuotes(label), " must be mapped to a name, an id or null, not ",
                 shortened(jsonText(target), 40));
        if (target.is_string())
            add(map, label, target.get<std::string>());
        else
            add(map, label, target.is_null() ? leftOut : jsonText(target));
    }
}

void readTable(std::string_view text, LabelMap& map)
{
    Table table(text);
    const auto from =
        table.findHeader({"from", "old", "source", "label", "original", "old label", "data"});
    if (from
        && from
            == table.findHeader({"to", "new", "target", "class", "mapped", "new label", "model"}))
        table.takeHeader(*from);
    if (table.columnCount() != 2)
        fail("expected two columns, a label and what it becomes, but it has ", table.columnCount());
    for (size_t row = 0; row < table.rowCount(); ++row)
        inContext(concat("line ", table.lineOf(row)),
                  [&] { add(map, table.cell(row, 0), table.cell(row, 1)); });
}

} // namespace

LabelMap LabelMap::load(const std::filesystem::path& path)
{
    return inContext(path.string(), [&] {
        const std::string text = readTableText(path);
        LabelMap map;
        if (trimmed(text).starts_with('{') || path.extension() == ".json")
            readJson(text, map);
        else
            readTable(text, map);
        return map;
    });
}

LabelMap LabelMap::parse(std::string_view json)
{
    LabelMap map;
    readJson(json, map);
    return map;
}

std::string LabelMap::text() const
{
    return jsonText(OrderedJson(targets), 2) + '\n';
}

std::optional<std::string> LabelMap::find(const std::string& label) const
{
    if (const auto whole = targets.find(canonical(label)); whole != targets.end())
        return whole->second;
    const std::optional<Tag> tag = Tag::from(label);
    const auto entry = tag ? targets.find(tag->type) : targets.end();
    if (entry == targets.end())
        return std::nullopt;
    const std::optional<Tag> target = Tag::from(entry->second);
    const bool standsAlone =
        (target && target->type != Tag::untyped) || wholeNumberIn(entry->second);
    return standsAlone ? entry->second : concat(tag->prefix, '-', entry->second);
}

Strings LabelMap::unusedWith(const Strings& labels) const
{
    auto unused = targets;
    for (const std::string& label : labels) {
        unused.erase(canonical(label));
        if (const std::optional<Tag> tag = Tag::from(label))
            unused.erase(tag->type);
    }
    Strings names;
    for (const auto& entry : unused)
        names.push_back(inQuotes(entry.first));
    if (names.empty() || labels.empty())
        return {};
    return {concat("The label map has labels that the data lacks: ", abridged(names), '.')};
}

std::optional<Tag> Tag::from(std::string_view name)
{
    if (name == "O")
        return Tag();
    if (name.find_first_of("BIESLUM") != 0)
        return std::nullopt;
    if (name.size() == 1)
        return Tag{name[0], std::string(untyped)};
    if (name.size() < 3 || (name[1] != '-' && name[1] != '_'))
        return std::nullopt;
    return Tag{name[0], std::string(name.substr(2))};
}

} // namespace moduscope
