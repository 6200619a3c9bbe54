#include "model/eval/imported/predicted_labels.h"

#include "model/base/table.h"
#include "model/base/unicode.h"
#include "model/data/labels/class_mapping.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace moduscope {
namespace {

constexpr std::array sideNames = {"true", "predicted"};

/// Where a label first stands on each side.
using Places = std::array<std::optional<size_t>, 2>;

bool isWord(const std::string& label)
{
    return !std::isfinite(numberIn(label).value_or(NAN)) && !label.starts_with("LABEL_");
}

[[noreturn]] void reject(const LabelColumns& columns, size_t side, size_t row,
                         const std::string& cause)
{
    fail(columns.areIds ? "row " : "line ", columns.placeOf(row), " has the ", sideNames[side],
         " label ", inQuotes(shortened(columns.sides[side][row], 60)), ", ", cause);
}

/// Without a list of names, each word is a class, so a slip would pass for one. Returns the true
/// labels that are only spelt otherwise than the predicted ones, each with that spelling.
std::map<std::string, std::string> checkUnlistedWords(const LabelColumns& columns,
                                                      const std::map<std::string, Places>& labels,
                                                      const LabelMap& map)
{
    static const std::set<std::string> gaps = {"na", "nan", "null", "<na>", "#na", "inf"};
    std::map<std::string, std::array<std::set<std::string>, 2>> spellings;
    std::array<bool, 2> hasWords{};
    for (const auto& [label, places] : labels) {
        const std::string target = map.find(label).value_or(label);
        for (size_t side = 0; side < 2; ++side) {
            if (!places[side] || wholeNumberIn(target))
                continue;
            if ((!isWord(target) && !target.starts_with("LABEL_"))
                || (gaps.contains(spellingKey(target)) && !places[1 - side]))
                reject(columns, side, *places[side],
                       "which is neither a class id nor a name. If it is one, list the names with "
                       "--labels");
            hasWords[side] = hasWords[side] || (isWord(target) && target == label) || isWord(label);
            if (target == label)
                spellings[spellingKey(label)][side].insert(label);
        }
    }
    std::map<std::string, std::string> respelt;
    for (const auto& [key, sides] : spellings) {
        for (size_t side = 0; side < 2; ++side) {
            if (!sides[side].empty() && hasWords[side] && !hasWords[1 - side]) {
                reject(columns, side, *labels.at(*sides[side].begin())[side],
                       concat("but the ", sideNames[1 - side],
                              " labels are ids. If it is a class's name, give a file of class "
                              "names (--labels)"));
            }
        }
        // Where both sides tell "a" from "A", they are two classes.
        if (sides[0] == sides[1] || sides[0].size() + sides[1].size() == 1)
            continue;
        if (sides[0].size() == 1 && sides[1].size() == 1) {
            respelt[*sides[0].begin()] = *sides[1].begin();
            continue;
        }
        const size_t side = sides[0].size() > 1 ? 0 : 1;
        reject(columns, side, *labels.at(*sides[side].rbegin())[side],
               concat("which may or may not be the class ", inQuotes(*sides[side].begin()),
                      ". List the classes with --labels, or merge the two with --label-map"));
    }
    return respelt;
}

} // namespace

LabelIds resolveLabels(const LabelColumns& columns, const ClassNames& names, const LabelMap& map)
{
    const size_t rows = columns.sides[0].size();
    const LabelStyle style = columns.areIds ? LabelStyle::Ids : LabelStyle::Predictions;
    LabelIds result{{std::vector(rows, ignoredLabel), std::vector(rows, ignoredLabel)}};

    // Leaving a class out takes away its samples, not the wrong guesses at it. So the true labels
    // go first, through just those entries of the map.
    LabelMap leaving = map;
    LabelMap renaming = map;
    const auto leavesOut = [](const auto& entry) {
        return wholeNumberIn(entry.second) == ignoredLabel;
    };
    std::erase_if(leaving.targets, std::not_fn(leavesOut));
    std::erase_if(renaming.targets, leavesOut);
    LabelTally truths(style);
    std::vector<int64_t> entries(rows);
    for (size_t row = 0; row < rows; ++row)
        entries[row] = truths.add(columns.sides[0][row], columns.placeOf(row));
    const ClassMapping first = mapLabels(truths, KnownClasses{names, leaving});
    std::set<std::string> leftOut;
    for (const MappedLabel& label : first.labels) {
        if (label.id == ignoredLabel)
            leftOut.insert(label.label);
    }
    result.warnings = first.warnings;

    std::vector<size_t> kept;
    std::map<std::string, Places> labels;
    for (size_t row = 0; row < rows; ++row) {
        if (leftOut.contains(truths.entries()[entries[row]].label))
            continue;
        kept.push_back(row);
        for (size_t side = 0; side < 2; ++side) {
            const std::string& text = columns.sides[side][row];
            if (text.empty())
                fail("line ", columns.placeOf(row), " has no ", sideNames[side], " label");
            if (wholeNumberIn(text) == ignoredLabel)
                reject(columns, side, row, "but a true label that counts");
            if (std::optional<size_t>& place = labels[composed(text)][side]; !place)
                place = row;
        }
    }
    const auto respelt = names.isEmpty() ? checkUnlistedWords(columns, labels, renaming)
                                         : std::map<std::string, std::string>();

    LabelTally tally(style);
    for (const size_t row : kept) {
        for (size_t side = 0; side < 2; ++side) {
            const std::string text = composed(columns.sides[side][row]);
            result.sides[side][row] =
                tally.add(respelt.contains(text) ? respelt.at(text) : text, columns.placeOf(row));
        }
    }
    ClassMapping mapping = mapLabels(tally, KnownClasses{names, renaming});
    if (!mapping.obstacle.empty())
        fail(mapping.obstacle);
    for (const size_t row : kept) {
        for (size_t side = 0; side < 2; ++side) {
            int64_t& id = result.sides[side][row];
            id = mapping.ids[id];
            if (!names.isEmpty() && id >= std::ssize(mapping.classNames))
                reject(columns, side, row,
                       concat("but there are names for only ", names.names().size(), " classes"));
        }
    }
    result.names = std::move(mapping.classNames);
    std::ranges::move(mapping.warnings, std::back_inserter(result.warnings));
    return result;
}

} // namespace moduscope
