#include "model/eval/label_pairs.h"

#include "model/data/dataset.h"
#include "model/io/table.h"

#include <algorithm>
#include <set>

namespace moduscope {
namespace {

constexpr std::array sideNames = {"true", "predicted"};

/// One spelling on one side.
struct Label {
    size_t side = 0;
    size_t firstRow = 0;
    std::string text;
    /// After the map.
    std::string target;
    std::optional<int64_t> id;
};

class Resolver {
public:
    Resolver(const LabelColumns& columns, const ClassNames& names)
        : m_columns(columns)
        , m_names(names)
    {
        m_result.names = names.names();
        for (size_t side = 0; side < 2; ++side) {
            for (size_t row = 0; row < columns.sides[side].size(); ++row) {
                const std::string& text = columns.sides[side][row];
                if (m_indices[side].try_emplace(text, m_labels.size()).second)
                    m_labels.push_back({side, row, text});
            }
        }
    }

    LabelIds resolve(const LabelMap& map)
    {
        applyMap(map);
        for (Label& label : m_labels)
            label.id = idOf(label.target);
        nameRenamedClasses();
        if (const auto unknown =
                std::ranges::find_if(m_labels, [](const Label& label) { return !label.id; });
            unknown != m_labels.end())
            numberByName(*unknown);
        for (const Label& label : m_labels) {
            if (*label.id != ignoredLabel && !m_names.isEmpty()
                && (*label.id < 0 || *label.id >= std::ssize(m_result.names)))
                reject(label,
                       concat("but there are names for only ", m_names.names().size(), " classes"));
        }
        for (size_t side = 0; side < 2; ++side) {
            for (const std::string& text : m_columns.sides[side])
                m_result.sides[side].push_back(*m_labels[m_indices[side].at(text)].id);
        }
        return m_result;
    }

private:
    [[noreturn]] void reject(const Label& label, const std::string& cause) const
    {
        fail(m_columns.placeOf(label.firstRow), " has the ", sideNames[label.side], " label ",
             inQuotes(shortened(label.text, 60)), ", ", cause);
    }

    std::optional<int64_t> idOf(const std::string& text) const
    {
        const std::optional<int64_t> number = wholeNumberIn(text);
        return number ? number : m_names.find(text);
    }

    void applyMap(const LabelMap& map)
    {
        Strings spellings;
        for (Label& label : m_labels) {
            if (label.text.empty())
                fail(m_columns.placeOf(label.firstRow), " has no ", sideNames[label.side],
                     " label");
            Strings own = {label.text};
            if (const auto id = idOf(label.text);
                id && *id >= 0 && *id < std::ssize(m_names.names()))
                own.insert(own.end(), {m_names.names()[*id], std::to_string(*id)});
            label.target = label.text;
            for (const std::string& spelling : own) {
                // Leaving a class out takes away its samples, not the wrong guesses at it.
                const std::optional<std::string> target = map.find(spelling);
                if (target && label.target == label.text
                    && (label.side == 0 || wholeNumberIn(*target) != ignoredLabel))
                    label.target = *target;
                spellings.push_back(spelling);
            }
        }
        m_result.warnings = map.unusedWith(spellings);
    }

    /// A new name takes the lowest id of the classes that get it, unless another class keeps that.
    void nameRenamedClasses()
    {
        constexpr int64_t mostNames = 1'000'000;
        std::map<std::string, std::set<int64_t>> sources;
        std::set<int64_t> taken;
        for (const Label& label : m_labels) {
            if (label.id)
                taken.insert(*label.id);
            else if (const auto old = idOf(label.text); old && *old >= 0 && *old < mostNames)
                sources[label.target].insert(*old);
        }
        for (const auto& [name, ids] : sources) {
            int64_t id = *ids.begin();
            while (!taken.insert(id).second)
                id = std::max(id + 1, std::ssize(m_result.names));
            while (std::ssize(m_result.names) <= id)
                m_result.names.push_back(std::to_string(m_result.names.size()));
            m_result.names[id] = name;
            for (Label& label : m_labels) {
                if (label.target == name)
                    label.id = id;
            }
        }
    }

    void numberByName(const Label& unknown)
    {
        if (!m_result.names.empty())
            reject(unknown,
                   "which is none of the class names."
                       + suggestion(unknown.target, m_result.names));
        std::array<bool, 2> hasNames{};
        std::set<std::string> names;
        for (const Label& label : m_labels) {
            if (!label.id && (numberIn(label.target) || loosely(label.target) == "na"))
                reject(label, "which is neither a class id nor a name");
            hasNames[label.side] |= !label.id;
            if (label.id != ignoredLabel)
                names.insert(label.id ? std::to_string(*label.id) : label.target);
        }
        if (!hasNames[1 - unknown.side]) {
            reject(unknown,
                   concat("but the ", sideNames[1 - unknown.side],
                          " labels are ids. If it is a class's name, give a file of class names "
                          "(--labels)"));
        }
        m_result.names.assign(names.begin(), names.end());
        for (Label& label : m_labels) {
            if (label.id != ignoredLabel)
                label.id = std::ranges::lower_bound(
                               m_result.names, label.id ? std::to_string(*label.id) : label.target)
                    - m_result.names.begin();
        }
        std::map<std::string, std::string> bySpelling;
        for (const std::string& name : names) {
            if (const auto [other, isNew] = bySpelling.emplace(loosely(name), name);
                !isNew && !other->first.empty())
                m_result.warnings.push_back(
                    concat(inQuotes(other->second), " and ", inQuotes(name),
                           " count as two classes. A label map can merge them."));
        }
    }

    const LabelColumns& m_columns;
    const ClassNames& m_names;
    std::vector<Label> m_labels;
    /// Into m_labels, by spelling.
    std::array<std::unordered_map<std::string, size_t>, 2> m_indices;
    LabelIds m_result;
};

} // namespace

LabelIds resolveLabels(const LabelColumns& columns, const ClassNames& names, const LabelMap& map)
{
    return Resolver(columns, names).resolve(map);
}

} // namespace moduscope
