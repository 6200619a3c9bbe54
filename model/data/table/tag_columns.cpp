#include "model/data/table/tag_columns.h"

#include "model/inspect/classifier.h"

#include <algorithm>
#include <set>
#include <unordered_map>

namespace moduscope {
namespace {

/// Nothing for a cell that is neither yes nor no.
std::optional<bool> answerIn(std::string_view cell)
{
    static const std::map<std::string, bool> words = {
        {"", false}, {"false", false}, {"no", false}, {"true", true}, {"yes", true}, {"x", true}};
    if (const auto number = wholeNumberIn(cell); number >= -1 && number <= 1)
        return number == 1;
    const auto word = words.find(lowercase(cell));
    return word == words.end() ? std::nullopt : std::optional(word->second);
}

bool isBracketed(std::string_view cell)
{
    return cell.size() > 1
        && std::ranges::count(Strings{"[]", "()", "{}"}, std::string{cell.front(), cell.back()})
        > 0;
}

/// Splits the cells of a column into their tags.
class TagSplitter {
public:
    TagSplitter(const Columns& columns, size_t column, const DataRequest& request)
        : m_request(request)
    {
        for (const char separator : {',', ';', '|'}) {
            for (size_t row = 0; row < columns.rows; ++row) {
                const std::string_view cell = columns.cell(row, column);
                if (cell.find(separator) != cell.npos && !isKnown(std::string(cell)))
                    m_separator = separator;
            }
        }
    }

    bool isKnown(const std::string& name) const
    {
        return !m_request.names.candidates(name).empty() || m_request.options.labelMap.find(name);
    }

    Strings tagsOf(std::string_view cell) const
    {
        if (isBracketed(cell)) {
            cell = trimmed(cell.substr(1, cell.size() - 2));
            if (cell.starts_with('\'') || cell.starts_with('"'))
                return quotedIn(cell);
        } else if (isKnown(std::string(cell))) {
            return {std::string(cell)};
        }
        Strings tags;
        for (const std::string& part : split(cell, m_separator)) {
            if (!trimmed(part).empty())
                tags.emplace_back(trimmed(part));
        }
        return tags;
    }

private:
    static Strings quotedIn(std::string_view list)
    {
        Strings tags;
        for (size_t open = 0; open != list.npos;) {
            const size_t close = std::min(list.find(list[open], open + 1), list.size());
            tags.emplace_back(list.substr(open + 1, close - open - 1));
            open = list.find_first_of("'\"", close + 1);
        }
        return tags;
    }

    const DataRequest& m_request;
    char m_separator = ' ';
};

Error questionOfTask(const std::string& doubt)
{
    return Error(doubt + ". Say so with --task classification or --task multi-label", {},
                 {{Answer::Setting::Task, "classification", "One class"},
                  {Answer::Setting::Task, std::string(multiLabelName), "Several tags"}});
}

using TagsByCell = std::map<std::string_view, Strings>;

/// For cells that nothing declares to be lists.
bool areListsOfTags(const TagsByCell& cells, const TagSplitter& splitter, const std::string& title,
                    const DataRequest& request)
{
    std::set<std::string> tags;
    std::vector<const TagsByCell::value_type*> lists;
    for (const auto& cell : cells) {
        tags.insert(cell.second.begin(), cell.second.end());
        // "3,0" is the class 3 where the comma is a decimal mark.
        if (cell.second.size() > 1 && !wholeNumberIn(cell.first))
            lists.push_back(&cell);
    }
    const auto someListHasOnly = [&](const std::function<bool(const std::string&)>& holds) {
        return std::ranges::find_if(
            lists, [&](const auto* cell) { return std::ranges::all_of(cell->second, holds); });
    };
    const bool hasIds = std::ranges::any_of(lists, [](const auto* cell) {
        return !isNumber(cell->first) && std::ranges::all_of(cell->second, [](const auto& tag) {
            return wholeNumberIn(tag).has_value();
        });
    });
    if (hasIds || !request.names.isEmpty())
        return hasIds
            || someListHasOnly([&](const auto& tag) { return splitter.isKnown(tag); })
            != lists.end();

    const int64_t classes = likelyClassCount(request.network);
    const int64_t asClasses = std::ssize(cells) - int64_t(cells.count(""));
    if (lists.empty()
        || (classes > 0 && std::ssize(tags) > classes && asClasses <= std::ssize(tags)))
        return false;
    if (classes > 0 && asClasses > classes)
        return true;
    if ((std::ssize(tags) == classes) != (asClasses == classes))
        return asClasses != classes;
    const auto doubtful =
        someListHasOnly([&](const std::string& tag) { return cells.contains(tag); });
    if (doubtful == lists.end())
        return false;
    throw questionOfTask(concat("it is unclear whether ",
                                inQuotes(shortened((*doubtful)->first, 60)), " in ", title,
                                " is one class or several tags"));
}

} // namespace

std::vector<size_t> findTagColumns(const Columns& columns, std::vector<size_t> candidates,
                                   int64_t features, const DataRequest& request)
{
    // A few slips do not hide such a column, and are reported later.
    const auto isBinary = [&](size_t column) {
        const size_t examined = std::min<size_t>(columns.rows, 200);
        size_t others = 0;
        for (size_t row = 0; row < examined; ++row)
            others += answerIn(columns.cell(row, column)) ? 0 : 1;
        return others <= examined / 20;
    };
    const int64_t numeric = std::ranges::count_if(candidates, [&](size_t column) {
        return columns.mostly(column, isNumber) || isBinary(column);
    });
    std::erase_if(candidates, std::not_fn(isBinary));
    std::erase_if(candidates, [&](size_t column) {
        static const Strings splits = {"isvalid", "isval", "istest", "istrain", "split", "fold"};
        return features == 0 && !columns.names.empty()
            && (std::ranges::count(splits, loosely(columns.names[column])) > 0
                || request.options.labelMap.find(columns.names[column]) == concat(ignoredLabel));
    });
    std::vector<size_t> named = candidates;
    std::erase_if(named, [&](size_t column) {
        return columns.names.empty() || isNumber(columns.names[column])
            || !(request.names.find(columns.names[column])
                 || request.options.labelMap.find(columns.names[column]));
    });
    const int64_t classes = likelyClassCount(request.network);
    if (named.size() > 1 && std::ssize(candidates) != classes)
        return named;
    const int64_t spare = std::ssize(candidates) - classes;
    if (classes == 0)
        return asksForTags(request) && candidates.size() > 1 ? candidates : std::vector<size_t>();
    // Features may be 0 or 1 too, and come first.
    if (spare >= 0 && features > 0 && numeric == features + classes)
        return {candidates.begin() + spare, candidates.end()};
    const bool areNoFeatures = numeric <= classes
        || (features == 0 && spare == 0
            && (numeric <= classes + 2 || candidates.back() + 1 == columns.count));
    return spare == 0
            && (named.size() > 1 || (areNoFeatures && (classes > 2 || asksForTags(request))))
        ? candidates
        : std::vector<size_t>();
}

TagTable tagsInColumns(const Columns& columns, const std::vector<size_t>& chosen)
{
    Strings names;
    Strings warnings;
    for (const size_t column : chosen) {
        int64_t blanks = 0;
        names.push_back(columns.names.empty() ? "" : columns.names[column]);
        std::set<int64_t> numbers;
        for (size_t row = 0; row < columns.rows; ++row) {
            numbers.insert(wholeNumberIn(columns.cell(row, column)).value_or(1));
            // Beside 1 alone -1 is no, as in CelebA. Beside 0 it is "uncertain", as in CheXpert.
            if (numbers.contains(0) && numbers.contains(-1))
                fail(columns.title(column), " has both 0 and -1 by line ", columns.lineOf(row),
                     ", so -1 may mean uncertain. Replace it with 1 or 0, as in training");
            if (!answerIn(columns.cell(row, column)))
                fail("line ", columns.lineOf(row), " has ",
                     inQuotes(shortened(columns.cell(row, column), 40)), " in ",
                     columns.title(column),
                     ", but a column for a tag must have only 1 and 0, or only 1 and -1");
            blanks += columns.cell(row, column).empty() ? 1 : 0;
        }
        if (blanks > 0 && numbers.contains(0))
            warnings.push_back(concat(columns.title(column), " has ", counted(blanks, "empty cell"),
                                      " beside its zeros, which count as 0 too."));
    }
    const auto has = [&](size_t row, size_t index) {
        return answerIn(columns.cell(row, chosen[index])) == true;
    };
    TagTable table = columns.names.empty() ? TagTable::ofMultiHot(chosen.size(), columns.rows, has)
                                           : TagTable::ofColumns(names, columns.rows, has);
    table.warnings = std::move(warnings);
    return table;
}

std::optional<TagTable> tagsInRows(Columns& columns, size_t files, size_t labels,
                                   const DataRequest& request)
{
    if (!allowsTags(request))
        return std::nullopt;
    // Open Images also lists the tags that an image is known to lack.
    const std::optional<size_t> verdicts = columns.find({"confidence"});
    TagTable table;
    std::unordered_map<std::string_view, size_t> places;
    std::vector<size_t> firstRows;
    for (size_t row = 0; row < columns.rows; ++row) {
        const auto [place, isNew] = places.try_emplace(columns.cell(row, files), places.size());
        if (isNew) {
            firstRows.push_back(row);
            table.rows.emplace_back();
        }
        if (columns.cell(row, labels).empty()
            || (verdicts && wholeNumberIn(columns.cell(row, *verdicts)) == 0))
            continue;
        std::vector<int64_t>& tags = table.rows[place->second];
        if (const int64_t tag = table.tally.add(columns.cell(row, labels), columns.lineOf(row));
            std::ranges::count(tags, tag) == 0)
            tags.push_back(tag);
    }
    const int64_t several =
        std::ranges::count_if(table.rows, [](const auto& tags) { return tags.size() > 1; });
    // A few such files are slips in a list of classes.
    if (several == 0 || (!asksForTags(request) && 20 * several < std::ssize(firstRows)))
        return std::nullopt;
    if (!asksForTags(request))
        throw questionOfTask(
            concat("it lists ", counted(several, "file"),
                   " with several labels, which may be samples of their own or tags"));
    columns = columns.onlyRows(firstRows);
    return table;
}

std::optional<TagTable> tagsListedIn(const Columns& columns, size_t column,
                                     const DataRequest& request)
{
    if (!allowsTags(request))
        return std::nullopt;
    const TagSplitter splitter(columns, column, request);
    TagsByCell cells;
    for (size_t row = 0; row < columns.rows; ++row) {
        if (const std::string_view cell = columns.cell(row, column); !cells.contains(cell))
            cells[cell] = splitter.tagsOf(cell);
    }
    const bool areBracketed = columns.mostly(column, [&](std::string_view cell) {
        return isBracketed(cell) && !splitter.isKnown(std::string(cell));
    });
    if (!asksForTags(request) && !areBracketed
        && !areListsOfTags(cells, splitter, columns.title(column), request))
        return std::nullopt;

    const auto listAt = [&](size_t row) -> const Strings& {
        return cells.at(columns.cell(row, column));
    };
    const size_t width = listAt(0).size();
    if (width > 1 && std::ranges::all_of(cells, [&](const auto& cell) {
            return cell.second.size() == width
                && std::ranges::all_of(cell.second,
                                       [](const auto& mark) { return answerIn(mark).has_value(); });
        }))
        return TagTable::ofMultiHot(width, columns.rows, [&](size_t row, size_t index) {
            return answerIn(listAt(row)[index]) == true;
        });
    TagTable table;
    for (size_t row = 0; row < columns.rows; ++row) {
        std::vector<int64_t>& entries = table.rows.emplace_back();
        for (const std::string& tag : listAt(row))
            entries.push_back(table.tally.add(tag, columns.lineOf(row)));
    }
    return table;
}

} // namespace moduscope
