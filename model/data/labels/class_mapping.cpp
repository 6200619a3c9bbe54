#include "model/data/labels/class_mapping.h"

#include "model/base/table.h"
#include "model/base/unicode.h"
#include "model/inspect/classifier.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace moduscope {
namespace {

constexpr int64_t mostClasses = 1'000'000;

/// transformers calls classes without names LABEL_0, LABEL_1.
std::optional<int64_t> idIn(std::string_view label)
{
    return wholeNumberIn(label.starts_with("LABEL_") ? label.substr(6) : label);
}

/// "nan" and "inf" are words here: Min Nan is a language.
bool isNumeric(std::string_view label)
{
    return idIn(label) || std::isfinite(numberIn(label).value_or(NAN));
}

/// Adds classes that are named by their ids until there are `count`.
void padWithIds(Strings& names, int64_t count)
{
    while (std::ssize(names) < count)
        names.push_back(std::to_string(names.size()));
}

class Mapper {
public:
    Mapper(const LabelTally& tally, const KnownClasses& known)
        : m_style(tally.style())
        , m_entries(tally.entries())
        , m_known(known)
        , m_names(known.names)
        , m_map(known.map)
    {
    }

    ClassMapping run() &&
    {
        if (listsLabelsInsteadOfIds())
            renumberNames();
        m_result.classNames = m_names.names();
        m_numbersAreNames = numbersAreNames();
        if (needsCounting())
            countUp();
        else if (m_names.isEmpty())
            nameClassesAfterLabels();
        m_result.modelClassNames = m_result.classNames;
        renameClasses();
        for (const LabelTally::Entry& entry : m_entries) {
            const auto target = targetOf(entry.label);
            auto id = target ? classOfTarget(*target) : classOfLabel(entry.label);
            if (id && *id >= 0 && *id < std::ssize(m_result.mergedClasses))
                id = m_result.mergedClasses[*id];
            m_result.ids.push_back(id.value_or(ignoredLabel));
            m_result.labels.push_back({entry.label, entry.count, id});
            std::ranges::copy(spellingsOf(entry.label), std::back_inserter(m_keysInUse));
        }
        findObstacle();
        judgeOrder();
        std::ranges::sort(m_result.labels, naturallyBefore, &MappedLabel::label);
        describe();
        return std::move(m_result);
    }

private:
    /// The label, and then the name and the id of its class, by which a label map may also go.
    Strings spellingsOf(const std::string& label) const
    {
        const auto id = m_names.isEmpty() || m_isRenumbered ? std::nullopt : classOfLabel(label);
        if (!id || *id < 0 || *id >= std::ssize(m_names.names()))
            return {label};
        if (m_numbersAreNames)
            return {label, m_names.names()[*id]};
        return {label, m_names.names()[*id], std::to_string(*id)};
    }

    std::optional<std::string> targetOf(const std::string& label) const
    {
        for (const std::string& spelling : m_map.isEmpty() ? Strings() : spellingsOf(label)) {
            if (auto target = m_map.find(spelling))
                return target;
        }
        return std::nullopt;
    }

    std::string mapped(const std::string& label) const { return m_map.find(label).value_or(label); }
    bool isMappedToId(const std::string& label) const
    {
        return idIn(m_map.find(label).value_or("")).has_value();
    }

    /// Punctuation matters in a number: 1.5 is not the class called 1-5.
    std::optional<int64_t> named(const std::string& name) const
    {
        return isNumeric(name) ? m_names.findExactly(name) : m_names.find(name);
    }

    /// A list such as {"1": "rose", ..., "102": "lily"} for a model of 102 classes.
    bool listsLabelsInsteadOfIds() const
    {
        const int64_t listed = std::ssize(m_names.entries());
        return listed == m_known.count && listed < std::ssize(m_names.names());
    }

    /// The list's numbers become aliases of classes that count from 0: folders in the order of
    /// ImageFolder, other labels in that of their numbers, unless the label map says otherwise.
    void renumberNames()
    {
        std::vector<Strings> classes;
        for (auto [number, names] : m_names.entries()) {
            names.insert(names.begin(), std::to_string(number));
            classes.push_back(std::move(names));
        }
        const auto areKeys = [&](const LabelTally::Entry& entry) {
            return m_names.entries().contains(idIn(entry.label).value_or(-1));
        };
        m_isRenumbered = m_style != LabelStyle::Ids && std::ranges::all_of(m_entries, areKeys);
        // A folder may be called "007".
        for (size_t i = 0; m_isRenumbered && i < m_entries.size(); ++i) {
            const auto entry = m_names.entries().find(*idIn(m_entries[i].label));
            classes[std::distance(m_names.entries().begin(), entry)].front() = m_entries[i].label;
        }
        if (m_isRenumbered && m_style == LabelStyle::Folders)
            std::ranges::sort(classes);
        if (m_isRenumbered && std::ranges::all_of(classes, [&](const Strings& names) {
                return isMappedToId(names.front());
            })) {
            std::ranges::stable_sort(
                classes, {}, [&](const Strings& names) { return idIn(mapped(names.front())); });
        }
        ClassNames::Entries entries;
        for (Strings& names : classes)
            entries.emplace(std::ssize(entries), std::move(names));
        m_names = ClassNames(std::move(entries));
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
            allAreIds &= *id >= 0 && *id < std::ssize(m_names.names());
        }
        return m_style != LabelStyle::Ids && someAreNames && (allAreNames || !allAreIds);
    }

    /// Up to 9, numbers sort alike as text, so folders 0, 1 and 3 can only lack a class.
    bool areFoldersDigits() const
    {
        constexpr int64_t digits = 10;
        const auto isId = [&](const LabelTally::Entry& entry) {
            return entry.label.size() == 1 && idIn(entry.label).value_or(digits) < m_known.count;
        };
        return m_known.count <= digits && std::ranges::all_of(m_entries, isId)
            && std::ranges::count(m_entries, "0", &LabelTally::Entry::label) > 0;
    }

    bool needsCounting() const
    {
        const bool hasNames = !m_names.isEmpty();
        const bool areFolders = m_style == LabelStyle::Folders;
        const bool arePredictions = m_style == LabelStyle::Predictions;
        if (areFolders ? areFoldersDigits()
                       : hasNames || (m_style != LabelStyle::Written && !arePredictions))
            return false;
        bool isNeeded = false;
        for (const LabelTally::Entry& entry : m_entries) {
            const auto target = m_map.find(entry.label);
            if (!m_names.candidates(entry.label).empty() || (target && named(*target)))
                return false;
            const bool isNumber = isNumeric(entry.label) || entry.label.empty();
            isNeeded |= !isMappedToId(entry.label) && (!isNumber || (areFolders && !hasNames));
        }
        // One word among ids is a slip, and sorting them all as text would hide it.
        return isNeeded
            && (areFolders || arePredictions
                || std::ranges::none_of(m_entries, [](const auto& entry) {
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
        const bool areTooMany = m_known.count > 0 && std::ssize(labels) > m_known.count;
        const bool countsTargets = areTooMany || m_style == LabelStyle::Predictions;
        const auto& sorted = countsTargets ? targets : labels;
        for (const std::string& label : sorted)
            m_counted.emplace(label, std::ssize(m_counted));
        if (!countsTargets)
            followMappedOrder();
        if (Strings& names = m_result.classNames; names.size() != sorted.size()) {
            names.clear();
            for (const auto& [label, id] : m_counted) {
                padWithIds(names, id + 1);
                names[id] = composed(label);
            }
        }
    }

    /// A map that gives most labels an id of their own is an order, and the other labels take the
    /// ids that it leaves. One that sends a few labels to the ids of others merges them.
    void followMappedOrder()
    {
        std::map<std::string, int64_t> given;
        std::set<int64_t> taken;
        for (const auto& [label, place] : m_counted) {
            if (const auto id = idIn(m_map.find(label).value_or("")); id >= 0 && id < mostClasses)
                taken.insert(given[label] = *id);
        }
        const bool collides = std::ranges::any_of(m_counted, [&](const auto& entry) {
            return !given.contains(entry.first) && taken.contains(entry.second);
        });
        if (taken.size() < given.size() || (collides && 2 * given.size() <= m_counted.size()))
            return;
        int64_t next = 0;
        for (auto& [label, id] : m_counted) {
            if (given.contains(label)) {
                id = given.at(label);
            } else if (collides) {
                while (taken.contains(next))
                    ++next;
                id = next++;
            }
        }
    }

    /// Where the label map gives words their ids, those are the best names there are.
    void nameClassesAfterLabels()
    {
        std::map<int64_t, Strings> labelsById;
        for (const LabelTally::Entry& entry : m_entries) {
            const auto id = idIn(mapped(entry.label));
            if (!isNumeric(entry.label) && id >= 0 && id < mostClasses)
                labelsById[*id].push_back(composed(entry.label));
        }
        if (labelsById.empty())
            return;
        padWithIds(m_result.classNames, std::max(m_known.count, labelsById.rbegin()->first + 1));
        for (const auto& [id, labels] : labelsById)
            m_result.classNames[id] = join(labels);
    }

    void judgeOrder()
    {
        const auto isOpen = [&](const LabelTally::Entry& entry) {
            return !isMappedToId(entry.label);
        };
        const auto isByName = [&](const LabelTally::Entry& entry) {
            return isOpen(entry) && (m_numbersAreNames || !idIn(entry.label));
        };
        if (std::ranges::none_of(m_entries, isOpen))
            return;
        if (!m_counted.empty())
            m_result.order = {.isGuessed = true, .classes = std::ssize(m_counted)};
        else if (m_isRenumbered
                 || (m_style == LabelStyle::Folders && std::ranges::none_of(m_entries, isByName)))
            m_result.order = {.isGuessed = true};
        else if (std::ranges::any_of(m_entries, isByName))
            m_result.order = {.classes = std::ssize(m_names.names())};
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
        return classOf(target, m_style == LabelStyle::Ids || m_isRenumbered || !named(target));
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
            if (id && *id >= 0 && *id < mostClasses && !isNumeric(*target)
                && !classOfTarget(*target)) {
                renamed.emplace(*id, *target);
                m_keysInUse.push_back(key);
            }
        }
        if (renamed.empty())
            return;

        Strings& names = m_result.classNames;
        const int64_t classes = names.empty() ? m_known.count : 0;
        padWithIds(names, std::max(classes, renamed.rbegin()->first + 1));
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

    /// An export has no name for a class that its data lacked.
    std::string hintFor(const std::string& label) const
    {
        const Strings& names = m_result.classNames;
        Strings unnamed;
        for (size_t id = 0; id < names.size(); ++id) {
            if (names[id] == std::to_string(id))
                unnamed.push_back(names[id]);
        }
        return unnamed.empty() || 2 * unnamed.size() >= names.size()
            ? suggestion(label, names)
            : concat(" No name is known for class ", abridged(unnamed), '.');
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
        if (m_style != LabelStyle::Folders && !isNumeric(label))
            label = label.empty() ? "empty" : inQuotes(label);
        if (target != first->label)
            label += concat(" (mapped to ", inQuotes(target), ')');
        const std::string place = concat(
            "the label in ", m_style == LabelStyle::Ids ? "row " : "line ", first->firstPlace);
        const bool isNamed = m_style == LabelStyle::Folders || m_style == LabelStyle::Categories;
        const std::string noun = m_style == LabelStyle::Folders ? "the folder " : "the category ";
        Strings rivals;
        for (const int64_t id : m_names.candidates(target))
            rivals.push_back(concat(id, " (", m_names.names()[id], ')'));
        if (rivals.size() > 1) {
            m_result.obstacle = concat(isNamed ? noun + label : concat(place, ", ", label, ','),
                                       " could be any of the classes ", abridged(rivals),
                                       ". Map it to an id with --label-map");
            return;
        }
        const Strings& names = m_result.classNames;
        const std::string near = isNumeric(target) ? "" : hintFor(target);
        m_result.obstacle = concat(
            isNamed ? "no class is named like " + noun + label
                    : concat(place, " is ", label, ", which fits no class"),
            others.empty() ? "" : "; the same goes for " + abridged(others, 12), '.',
            near.empty() && !names.empty() ? " The classes are " + abridged(names, 10) + '.' : near,
            names.empty() ? " Name the classes with --labels, or map" : " Map",
            " the labels with --label-map");
    }

    void describe()
    {
        Strings pairs;
        for (const auto& [label, count, id] : m_result.labels) {
            if (id && (m_style == LabelStyle::Folders || idIn(label) != id))
                pairs.push_back(concat(label, " = ", *id));
        }
        const bool areSorted = !m_counted.empty()
            && std::ranges::is_sorted(m_counted, {}, [](const auto& one) { return one.second; });
        if (!pairs.empty() && m_style != LabelStyle::Predictions)
            m_result.notes.push_back(concat("Class ids", areSorted ? ", in sorted order" : "", ": ",
                                            abridged(pairs, 12), '.'));
        std::ranges::copy(m_map.unusedWith(m_keysInUse), std::back_inserter(m_result.warnings));
    }

    LabelStyle m_style;
    const std::vector<LabelTally::Entry>& m_entries;
    const KnownClasses& m_known;
    ClassNames m_names;
    const LabelMap& m_map;
    /// The labels are the numbers of a list that renumberNames() has changed.
    bool m_isRenumbered = false;
    bool m_numbersAreNames = false;
    std::map<std::string, int64_t> m_counted;
    std::map<std::string, int64_t> m_newNames;
    Strings m_keysInUse;
    ClassMapping m_result;
};

} // namespace

ClassMapping mapLabels(const LabelTally& tally, const KnownClasses& classes)
{
    return Mapper(tally, classes).run();
}

ClassMapping mapLabels(const LabelTally& tally, const DataRequest& request)
{
    return mapLabels(
        tally,
        KnownClasses{request.names, request.options.labelMap, likelyClassCount(request.network)});
}

ClassMapping mapColumn(const LabelTally& tally, const DataRequest& request)
{
    ClassMapping mapping = mapLabels(tally, request);
    if (tally.entries().empty())
        mapping.obstacle = "no column seems to have labels. Name it with --label-column";
    return mapping;
}

} // namespace moduscope
