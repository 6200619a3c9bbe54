#pragma once

#include "model/base/text.h"

#include <unordered_map>

namespace moduscope {

/// How a kind of data writes its labels.
enum class LabelStyle {
    /// Numbers that are class ids, whatever the classes are called. Places are rows from 0.
    Ids,
    /// Names or ids. Places are lines.
    Written,
    /// Likewise, but of words. Tags are never given ids in sorted order, as no model has them so.
    Tags,
    /// Names of folders, which count up as in ImageFolder where none is a known name.
    Folders,
    /// Both sides of a file of predictions. As both have the names, any order of them will do.
    Predictions,
    /// The names of the categories of boxes, which have no places.
    Categories,
};

/// The distinct labels of some data, in the order of their appearance.
class LabelTally {
public:
    struct Entry {
        std::string label;
        int64_t count = 0;
        int64_t firstPlace = 0;
    };

    explicit LabelTally(LabelStyle style)
        : m_style(style)
    {
    }

    /// Returns the index of the label's entry. "3" and "3.0" share one, as do Unicode's forms of a
    /// name.
    int64_t add(std::string_view label, int64_t place, int64_t count = 1);
    void addMore(int64_t entry, int64_t count) { m_entries[entry].count += count; }

    LabelStyle style() const { return m_style; }
    const std::vector<Entry>& entries() const { return m_entries; }

private:
    LabelStyle m_style;
    std::vector<Entry> m_entries;
    std::unordered_map<std::string, int64_t> m_indices;
};

} // namespace moduscope
