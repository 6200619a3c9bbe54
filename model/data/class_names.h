#pragma once

#include "model/core/text.h"

#include <filesystem>
#include <optional>
#include <unordered_map>

namespace moduscope {

/// The names of a model's classes, by id.
class ClassNames {
public:
    ClassNames() = default;
    /// `aliases` are, by id, other names that find() knows.
    explicit ClassNames(const Strings& names, const std::vector<Strings>& aliases = {});

    /// Reads a text file with a name on each line, or JSON: a list, a map from ids to names or
    /// back, ImageNet's `{"0": ["n01440764", "tench"]}`, or a `config.json` with `id2label`.
    static ClassNames load(const std::filesystem::path& path);

    const Strings& names() const { return m_names; }
    bool isEmpty() const { return m_names.empty(); }

    /// The id of a name or of an alias such as a WordNet id. Where nothing matches exactly, case
    /// and punctuation are ignored, as a folder cannot be called "T-shirt/top".
    std::optional<int64_t> find(const std::string& name) const;
    std::optional<int64_t> findExactly(const std::string& name) const;

private:
    /// The last of `aliases` is the name to show.
    void add(int64_t id, const Strings& aliases);
    void readJson(std::string_view text);
    void readLines(std::string_view text);

    Strings m_names;
    std::unordered_map<std::string, int64_t> m_exact;
    std::unordered_map<std::string, int64_t> m_loose;
};

} // namespace moduscope
