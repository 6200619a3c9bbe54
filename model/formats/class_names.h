#pragma once

#include "model/base/text.h"

#include <filesystem>
#include <map>
#include <optional>
#include <unordered_map>

namespace moduscope {

/// The names of a model's classes, by id.
class ClassNames {
public:
    /// By the id that a file gives it, the names of a class. The last is the one to show.
    using Entries = std::map<int64_t, Strings>;

    ClassNames() = default;
    explicit ClassNames(Entries entries);
    /// `aliases` are, by id, other names that find() knows.
    explicit ClassNames(const Strings& names, const std::vector<Strings>& aliases = {});

    /// Reads any of the lists that docs/reference/preprocessing-and-labels.md describes.
    static ClassNames load(const std::filesystem::path& path);
    /// With `read` giving the file's text.
    static ClassNames load(const std::filesystem::path& path,
                           std::string (*read)(const std::filesystem::path&));

    /// Ids that the entries skip are named by their number.
    const Strings& names() const { return m_names; }
    const Entries& entries() const { return m_entries; }
    bool isEmpty() const { return m_names.empty(); }

    /// The classes that a name or an alias, such as a WordNet id, could stand for. Where none has
    /// exactly this one, other spellings count; see spellingKey().
    std::vector<int64_t> candidates(const std::string& name) const;
    /// Nothing unless there is just one candidate.
    std::optional<int64_t> find(const std::string& name) const;
    std::optional<int64_t> findExactly(const std::string& name) const;

private:
    using Index = std::unordered_map<std::string, std::vector<int64_t>>;

    Entries m_entries;
    Strings m_names;
    Index m_exact;
    Index m_loose;
};

} // namespace moduscope
