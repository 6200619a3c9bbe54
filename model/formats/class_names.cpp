#include "model/formats/class_names.h"

#include "model/base/error.h"
#include "model/base/files.h"
#include "model/base/unicode.h"
#include "model/formats/class_lists.h"

#include <algorithm>

namespace moduscope {
namespace {

ClassNames::Entries entriesOf(const Strings& names, const std::vector<Strings>& aliases)
{
    ClassNames::Entries entries;
    for (size_t id = 0; id < names.size(); ++id) {
        Strings& all = entries[int64_t(id)];
        if (id < aliases.size())
            all = aliases[id];
        all.push_back(names[id]);
    }
    return entries;
}

std::optional<int64_t> onlyOf(const std::vector<int64_t>& ids)
{
    return ids.size() == 1 ? std::optional(ids.front()) : std::nullopt;
}

} // namespace

ClassNames::ClassNames(Entries entries)
    : m_entries(std::move(entries))
{
    constexpr int64_t mostClasses = 1'000'000;
    const auto add = [](Index& index, const std::string& key, int64_t id) {
        if (std::vector<int64_t>& ids = index[key]; ids.empty() || ids.back() != id)
            ids.push_back(id);
    };
    Index exactAliases;
    Index looseAliases;
    for (const auto& [id, names] : m_entries) {
        if (id < 0 || id >= mostClasses)
            fail("the class id ", id, " is out of range");
        while (std::ssize(m_names) < id)
            m_names.push_back(std::to_string(m_names.size()));
        m_names.push_back(names.back());
        for (const std::string& name : names) {
            const bool isAlias = &name != &names.back();
            add(isAlias ? exactAliases : m_exact, composed(trimmed(name)), id);
            add(isAlias ? looseAliases : m_loose, spellingKey(name), id);
        }
    }
    // An alias never takes the place of another class's name.
    m_exact.merge(exactAliases);
    m_loose.merge(looseAliases);
    m_loose.erase("");
}

ClassNames::ClassNames(const Strings& names, const std::vector<Strings>& aliases)
    : ClassNames(entriesOf(names, aliases))
{
}

ClassNames ClassNames::load(const std::filesystem::path& path)
{
    return load(path, [](const std::filesystem::path& file) { return readText(file); });
}

ClassNames ClassNames::load(const std::filesystem::path& path,
                            std::string (*read)(const std::filesystem::path&))
{
    return inContext(path.string(), [&] {
        ClassNames result(parseClassList(read(path), path.extension() == ".json"));
        if (result.isEmpty())
            fail("it names no class");
        return result;
    });
}

std::vector<int64_t> ClassNames::candidates(const std::string& name) const
{
    if (isEmpty())
        return {};
    if (const auto exact = m_exact.find(composed(name)); exact != m_exact.end())
        return exact->second;
    const auto loose = m_loose.find(spellingKey(name));
    return loose == m_loose.end() ? std::vector<int64_t>() : loose->second;
}

std::optional<int64_t> ClassNames::find(const std::string& name) const
{
    return onlyOf(candidates(name));
}

std::optional<int64_t> ClassNames::findExactly(const std::string& name) const
{
    const auto exact = m_exact.find(composed(name));
    return exact == m_exact.end() ? std::nullopt : onlyOf(exact->second);
}

} // namespace moduscope
