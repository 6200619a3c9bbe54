#pragma once

#include "model/base/text.h"

#include <filesystem>
#include <map>
#include <optional>

namespace moduscope {

/// Renames or merges the labels of data. Both sides are names or ids, as text. The target
/// "-100" leaves the samples out.
struct LabelMap {
    std::map<std::string, std::string> targets;

    /// Reads a JSON object, where null stands for -100, or a table of two columns.
    static LabelMap load(const std::filesystem::path& path);
    static LabelMap parse(std::string_view json);
    /// As JSON.
    std::string text() const;

    bool isEmpty() const { return targets.empty(); }
    /// What a label becomes, if the map says. An entry for an entity type, such as person → PER,
    /// covers its tags, such as B-person. Entries are not chained.
    std::optional<std::string> find(const std::string& label) const;
    /// A warning about the entries that apply to none of `labels`, or else nothing.
    Strings unusedWith(const Strings& labels) const;

    bool operator==(const LabelMap&) const = default;
};

/// A tag of the BIO family: "B-PER" has the prefix B and the type PER, and "O" has no type.
struct Tag {
    /// The type of a plain "B" or "I", as seqeval calls it.
    static constexpr std::string_view untyped = "_";
    char prefix = 'O';
    std::string type;

    /// Nothing unless it is O, or has a prefix of BIO, BIOES, BILOU or BMES.
    static std::optional<Tag> from(std::string_view name);

    /// Whether it can continue an entity, and whether the next tag can continue its own.
    bool isInner() const
    {
        return prefix == 'I' || prefix == 'M' || prefix == 'E' || prefix == 'L';
    }
    bool isOpen() const { return prefix == 'B' || prefix == 'I' || prefix == 'M'; }
};

} // namespace moduscope
