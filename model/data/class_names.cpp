#include "model/data/class_names.h"

#include "model/io/files.h"
#include "model/io/json.h"

#include <regex>

namespace moduscope {
namespace {

using Json = nlohmann::json;

std::optional<int64_t> idFrom(const Json& value)
{
    if (value.is_number() && value == value.get<int64_t>())
        return value.get<int64_t>();
    const std::string text(value.is_string() ? trimmed(value.get_ref<const std::string&>()) : "");
    if (text.empty() || text.size() > 9 || text.find_first_not_of("0123456789") != text.npos)
        return std::nullopt;
    return std::stoll(text);
}

Strings aliasesFrom(const Json& value)
{
    if (value.is_string())
        return {value.get<std::string>()};
    if (!value.is_array() || value.empty() || !value.back().is_string())
        fail("expected a class name, not ", jsonText(value).substr(0, 40));
    return value.get<Strings>();
}

} // namespace

ClassNames::ClassNames(const Strings& names, const std::vector<Strings>& aliases)
{
    for (const std::string& name : names)
        add(std::ssize(m_names), {name});
    // Afterwards, so that no alias takes the place of another class's name.
    for (size_t id = 0; id < std::min(names.size(), aliases.size()); ++id) {
        Strings all = aliases[id];
        all.push_back(names[id]);
        add(int64_t(id), all);
    }
}

void ClassNames::add(int64_t id, const Strings& aliases)
{
    constexpr int64_t maxClasses = 1'000'000;
    if (id < 0 || id >= maxClasses)
        fail("the class id ", id, " is out of range");
    while (std::ssize(m_names) <= id)
        m_names.push_back(std::to_string(m_names.size()));
    m_names[id] = aliases.back();
    for (const std::string& alias : aliases) {
        m_exact.emplace(alias, id);
        m_loose.emplace(loosely(alias), id);
    }
}

void ClassNames::readJson(std::string_view text)
{
    Json json = parseJson<Json>(text);
    for (const char* key : {"id2label", "label2id", "label_names", "class_names"}) {
        if (json.is_object() && json.contains(key) && json.at(key).is_structured())
            json = Json(json.at(key));
    }
    // The keys of a list are its indices.
    for (const auto& item : json.items()) {
        const auto keyId = idFrom(item.key());
        const auto valueId = idFrom(item.value());
        if (keyId && !item.value().is_number())
            add(*keyId, aliasesFrom(item.value()));
        else if (valueId && json.is_object())
            add(*valueId, {item.key()});
        else
            fail("the entry ", inQuotes(item.key()), " is not a pair of a class id and a name");
    }
}

void ClassNames::readLines(std::string_view text)
{
    static const std::regex wordNetId(R"(n\d{8}\s)");
    std::string lines(text);
    std::ranges::replace(lines, '\r', '\n');
    for (const std::string& line : split(lines, '\n')) {
        const std::string name(trimmed(line));
        if (std::regex_match(name.substr(0, 10), wordNetId))
            add(std::ssize(m_names), {name.substr(0, 9), std::string(trimmed(name.substr(10)))});
        else if (!name.empty())
            add(std::ssize(m_names), {name});
    }
}

ClassNames ClassNames::load(const std::filesystem::path& path)
{
    return inContext(path.string(), [&] {
        const std::string text = readText(path);
        ClassNames result;
        const bool isList = trimmed(text).starts_with('[') && trimmed(text).ends_with(']');
        if (trimmed(text).starts_with('{') || isList || path.extension() == ".json")
            result.readJson(text);
        else
            result.readLines(text);
        if (result.isEmpty())
            fail("it names no class");
        return result;
    });
}

std::optional<int64_t> ClassNames::findExactly(const std::string& name) const
{
    const auto exact = m_exact.find(name);
    return exact == m_exact.end() ? std::nullopt : std::optional(exact->second);
}

std::optional<int64_t> ClassNames::find(const std::string& name) const
{
    if (const auto exact = findExactly(name))
        return exact;
    const auto loose = m_loose.find(loosely(name));
    return loose == m_loose.end() || loose->first.empty() ? std::nullopt
                                                          : std::optional(loose->second);
}

} // namespace moduscope
