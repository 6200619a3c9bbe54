#include "model/data/labels/label_tally.h"

#include "model/base/table.h"
#include "model/base/unicode.h"

namespace moduscope {

int64_t LabelTally::add(std::string_view label, int64_t place, int64_t count)
{
    const auto number = m_style == LabelStyle::Folders ? std::nullopt : wholeNumberIn(label);
    // Leading zeros make a code, which may be the name of a class.
    const bool isCode =
        label.starts_with('0') && label.find_first_not_of("0123456789") == label.npos;
    const auto [found, isNew] =
        m_indices.try_emplace(number && !isCode                    ? std::to_string(*number)
                                  : m_style == LabelStyle::Folders ? std::string(label)
                                                                   : composed(label),
                              std::ssize(m_entries));
    if (isNew)
        m_entries.push_back({found->first, 0, place});
    m_entries[found->second].count += count;
    return found->second;
}

} // namespace moduscope
