#include "model/data/class_mapping.h"

#include "model/analysis/classifier.h"
#include "model/io/table.h"

#include <algorithm>
#include <set>

namespace moduscope {
namespace {

constexpr int64_t mostClasses = 1'000'000;

/// transformers calls classes without names LABEL_0, LABEL_1.
std::optional<int64_t> idIn(std::string_view label)
{
    return wholeNumberIn(label.starts_with("LABEL_") ? label.substr(6) : label);
}

class Mapper {
public:
    Mapper(const LabelTally& tally, const DataRequest& request)
        : m_style(tally.style())
        , m_entries(tally.entries())
        , m_request(request)
        , m_map(request.options.labelMap)
    {
        m_result.classNames = request.names.names();
    }

    ClassMapping run() &&
    {
        m_numbersAreNames = numbersAreNames();
        if (needsCounting())
            countUp();
        renameClasses();
        for (const LabelTally::Entry& entry : m_entries) {
            const auto target = m_map.find(entry.label);
            auto id = target ? classOfTarget(*target) : classOfLabel(entry.label);
            if (id && *id >= 0 && *id < std::ssize(m_result.mergedClasses))
                id = m_result.mergedClasses[*id];
            m_result.ids.push_back(id.value_or(ignoredLabel));
            m_result.labels.push_back({entry.label, entry.count, id});
            m_keysInUse.push_back(entry.label);
        }
        findObstacle();
        std::ranges::sort(m_result.labels, naturallyBefore, &MappedLabel::label);
        describe();
        return std::move(m_result);
    }

private:
    std::string mapped(const std::string& label) const { return m_map.find(label).value_or(label); }

    /// Punctuation matters in a number: -1 is not the class called 1.
    std::optional<int64_t> named(const std::string& name) const
    {
        return numberIn(name) ? m_request.names.findExactly(name) : m_request.names.find(name);
    }

    /// Classes may be called 1 to 5. Numbers are ids unless they fit better as such names.
    bool numbersAreNames() const
    {
        bool someAreNames = false;
        bool allAreNames = true;
        bool allAreIds = true;
        for (const LabelTally::Entry& entry : m_entries) {
            const auto id = idIn(entry.label);
            if (!id || id == ignoredLabel || m_map.find(entry.label))
                continue;
            const bool isName = named(entry.label).has_value();
            someAreNames |= isName;
            allAreNames &= isName;
            allAreIds &= *id >= 0 && *id < std::ssize(m_request.names.names());
        }
        return m_style != LabelStyle::Ids && someAreNames && (allAreNames || !allAreIds);
    }

    bool needsCounting() const
    {
        const bool hasNames = !m_request.names.isEmpty();
        const bool areFolders = m_style == LabelStyle::Folders;
        if (!areFolders && (hasNames || m_style != LabelStyle::Written))
            return false;
        bool isNeeded = false;
        for (const LabelTally::Entry& entry : m_entries) {
            const auto target = m_map.find(entry.label);
            if (named(entry.label) || (target && named(*target)))
                return false;
            const bool isNumber = idIn(entry.label) || numberIn(entry.label) || entry.label.empty();
            isNeeded |= !(target && idIn(*target)) && (!isNumber || (areFolders && !hasNames));
        }
        // One word among ids is a slip, and sorting them all as text would hide it.
        return isNeeded && (areFolders || std::ranges::none_of(m_entries, [](const auto& entry) {
                                return idIn(entry.label).value_or(ignoredLabel) >= 0;
                            }));
    }

    /// The model was trained on the labels as they are, unless it has too few classes for that.
    void countUp()
    {
        std::set<std::string> labels;
        std::set<std::string> targets;
        for (const LabelTally::Entry& entry : m_entries) {
            if (entry.label.empty() || idIn(entry.label) == ignoredLabel)
                continue;
            labels.insert(entry.label);
            if (const std::string target = mapped(entry.label); idIn(target) != ignoredLabel)
                targets.insert(target);
        }
        const int64_t classes = likelyClassCount(m_request.network);
        const auto& sorted = classes > 0 && std::ssize(labels) > classes ? targets : labels;
        Strings misnumbered;
        bool areNumbered = true;
        for (const std::string& label : sorted) {
            const int64_t id = std::ssize(m_counted);
            m_counted.emplace(label, id);
            areNumbered &= idIn(label).has_value();
            if (idIn(label) != id)
                misnumbered.push_back(concat(inQuotes(label), " is class ", id));
        }
        if (!m_request.names.isEmpty()) {
            m_result.warnings.emplace_back(
                "No folder is named like a known class, so they count up in sorted order.");
        } else if (m_style == LabelStyle::Written) {
            m_result.warnings.emplace_back(
                "No class names are known, so the labels count up in "
                "sorted order. Give the model's with --labels or in the data settings.");
        }
        if (areNumbered && !misnumbered.empty()) {
            m_result.warnings.push_back(
                concat("Folders are sorted as text, as ImageFolder does, so ",
                       abridged(misnumbered, 3), ". Give class names to change that."));
        }
        if (m_result.classNames.size() != sorted.size())
            m_result.classNames.assign(sorted.begin(), sorted.end());
    }

    std::optional<int64_t> classOf(const std::string& text, bool prefersId) const
    {
        const auto id = idIn(text);
        if (id == ignoredLabel)
            return id;
        if (id && prefersId)
            return *id >= 0 && *id <= INT32_MAX ? id : std::nullopt;
        for (const auto* known : {&m_newNames, &m_counted}) {
            if (const auto found = known->find(text); found != known->end())
                return found->second;
        }
        return named(text);
    }

    std::optional<int64_t> classOfLabel(const std::string& label) const
    {
        return classOf(label, !m_numbersAreNames && m_counted.empty());
    }

    std::optional<int64_t> classOfTarget(const std::string& target) const
    {
        return classOf(target, m_style == LabelStyle::Ids || !named(target));
    }

    void renameClasses()
    {
        Strings keys = m_result.classNames;
        for (const auto& entry : m_map.targets)
            keys.push_back(entry.first);
        for (const LabelTally::Entry& entry : m_entries)
            keys.push_back(entry.label);
        std::map<int64_t, std::string> renamed;
        for (const std::string& key : keys) {
            const auto target = m_map.find(key);
            const auto id = target ? classOfLabel(key) : std::nullopt;
            if (id && *id >= 0 && *id < mostClasses && !numberIn(*target)
                && !classOfTarget(*target)) {
                renamed.emplace(*id, *target);
                m_keysInUse.push_back(key);
            }
        }
        if (renamed.empty())
            return;

        Strings& names = m_result.classNames;
        const int64_t classes = names.empty() ? likelyClassCount(m_request.network) : 0;
        while (std::ssize(names) < std::max(classes, renamed.rbegin()->first + 1))
            names.push_back(std::to_string(names.size()));
        std::vector<int64_t> merged;
        Strings changes;
        for (int64_t id = 0; id < std::ssize(names); ++id) {
            merged.push_back(id);
            if (const auto found = renamed.find(id); found != renamed.end()) {
                changes.push_back(concat(names[id], " as ", found->second));
                names[id] = found->second;
                merged.back() = m_newNames.emplace(found->second, id).first->second;
            }
        }
        if (m_newNames.size() < renamed.size())
            m_result.mergedClasses = std::move(merged);
        m_result.notes.push_back(concat("The model's classes count ", abridged(changes, 12), '.'));
    }

    void findObstacle()
    {
        const LabelTally::Entry* first = nullptr;
        Strings others;
        for (size_t i = 0; i < m_entries.size(); ++i) {
            if (m_result.labels[i].id || m_entries[i].count == 0)
                continue;
            if (first == nullptr)
                first = &m_entries[i];
            else
                others.push_back(inQuotes(shortened(m_entries[i].label, 40)));
        }
        if (first == nullptr)
            return;
        const std::string target = mapped(first->label);
        std::string label = shortened(first->label, 60);
        if (m_style != LabelStyle::Folders && !numberIn(label))
            label = label.empty() ? "empty" : inQuotes(label);
        if (target != first->label)
            label += concat(" (mapped to ", inQuotes(target), ')');
        const Strings& names = m_result.classNames;
        const std::string near = numberIn(target) ? "" : suggestion(target, names);
        m_result.obstacle = concat(
            m_style == LabelStyle::Folders
                ? "no class is named like the folder " + label
                : concat("the label in ", m_style == LabelStyle::Ids ? "row " : "line ",
                         first->firstPlace, " is ", label, ", which fits no class"),
            others.empty() ? "" : "; the same goes for " + abridged(others, 12), '.',
            near.empty() && !names.empty() ? " The classes are " + abridged(names, 10) + '.' : near,
            names.empty() ? " Name the model's classes with --labels, or map" : " Map",
            " the labels with --label-map or in the data settings");
    }

    void describe()
    {
        Strings pairs;
        for (const auto& [label, count, id] : m_result.labels) {
            if (id && (m_style == LabelStyle::Folders || idIn(label) != id))
                pairs.push_back(concat(label, " = ", *id));
        }
        if (!pairs.empty())
            m_result.notes.push_back(concat("Class ids: ", abridged(pairs, 12), '.'));
        std::ranges::copy(m_map.unusedWith(m_keysInUse), std::back_inserter(m_result.warnings));
    }

    LabelStyle m_style;
    const std::vector<LabelTally::Entry>& m_entries;
    const DataRequest& m_request;
    const LabelMap& m_map;
    bool m_numbersAreNames = false;
    std::map<std::string, int64_t> m_counted;
    std::map<std::string, int64_t> m_newNames;
    Strings m_keysInUse;
    ClassMapping m_result;
};

} // namespace

ClassMapping mapLabels(const LabelTally& tally, const DataRequest& request)
{
    return Mapper(tally, request).run();
}

ClassMapping mapColumn(const LabelTally& tally, const DataRequest& request)
{
    ClassMapping mapping = mapLabels(tally, request);
    if (tally.entries().empty())
        mapping.obstacle =
            "no column seems to have labels. Name it with --label-column or in the data settings";
    return mapping;
}

int64_t likelyClassCount(const Network& network)
{
    const auto node = findClassifier(network);
    if (!node)
        return 0;
    const std::string weight = joinPath(network.outline().nodes()[*node].path, "weight");
    // One logit tells two classes apart.
    return std::max<int64_t>(2, network.tensor(weight).value.shape().front());
}

} // namespace moduscope
