#include "model/data/table/columns.h"

#include "model/data/files/folder_walk.h"
#include "model/inspect/language_kind.h"

#include <algorithm>

namespace moduscope {
namespace {

Columns viewOf(const std::shared_ptr<const Table>& table)
{
    return {table->header(),
            table->columnCount(),
            table->rowCount(),
            [table](size_t row, size_t column) { return table->cell(row, column); },
            [table](size_t row, size_t column) { return table->verbatim(row, column); },
            [table](size_t row) { return table->lineOf(row); },
            [table](size_t column) { return table->numbers(column); }};
}

bool recurs(const Columns& cells, size_t row, size_t column)
{
    for (size_t other = row + 1; other < cells.rows; ++other) {
        if (cells.cell(other, column) == cells.cell(row, column))
            return true;
    }
    return false;
}

/// A label may be "y" or "class" too, but then it stands in other rows as well.
std::optional<size_t> findNamedHeader(const Columns& cells, const DataRequest& request)
{
    constexpr size_t searched = 12;
    Strings names = request.options.inputColumns;
    names.push_back(request.options.labelColumn);
    std::ranges::copy(labelColumnNames(), std::back_inserter(names));
    std::ranges::copy(imageColumnNames(), std::back_inserter(names));
    if (languageKindOf(request.network) != LanguageKind::None) {
        std::ranges::copy(sourceColumnNames(), std::back_inserter(names));
        std::ranges::copy(answerColumnNames(), std::back_inserter(names));
    }
    std::erase_if(names, [](const std::string& name) { return name.empty() || isNumber(name); });
    std::ranges::transform(names, names.begin(), loosely);
    for (size_t row = 0; row < std::min(cells.rows, searched); ++row) {
        bool hasName = false;
        bool hasValue = false;
        for (size_t column = 0; column < cells.count; ++column) {
            const std::string cell(cells.cell(row, column));
            hasName |= std::ranges::count(names, loosely(cell)) > 0 && !request.names.find(cell)
                && !recurs(cells, row, column);
            hasValue |= isNamedLikeSample(cell) || (row > 0 && isNumber(cell));
        }
        if (hasName && !hasValue)
            return row;
    }
    return std::nullopt;
}

/// The first row that fills more than half of the columns. A title may have a comma in it.
size_t firstFullRow(const Columns& cells)
{
    for (size_t row = 0; row < cells.rows; ++row) {
        for (size_t column = 0; column < cells.count; ++column) {
            const std::string_view cell = cells.cell(row, column);
            if (isNumber(cell) || (!cell.empty() && column >= cells.count / 2))
                return row;
        }
    }
    return 0;
}

/// Whether the row `top` is of another kind than those below.
bool isHeader(const Columns& cells, size_t top, const DataRequest& request)
{
    constexpr size_t enoughRows = 10;
    const auto isShort = [](std::string_view cell) { return std::ranges::count(cell, ' ') < 2; };
    bool countsFromZero = cells.count > 2; // as pandas names the columns of an array
    const size_t first = cells.cell(top, 0).empty() ? 1 : 0;
    bool areOddWords = cells.rows >= enoughRows;
    for (size_t column = 0; column < cells.count; ++column) {
        const std::string cell(cells.cell(top, column));
        if (!cell.empty() && !isNumber(cell) && cells.mostly(column, isNumber, top + 1))
            return true;
        if (!isNamedLikeSample(cell) && cells.mostly(column, isNamedLikeSample, top + 1))
            return true;
        if (std::ranges::count(textColumnNames(), lowercase(cell)) > 0
            && !recurs(cells, top, column))
            return true;
        countsFromZero &= column < first || cell == std::to_string(column - first);
        areOddWords &= isShort(cell) && !isNumber(cell) && !isNamedLikeSample(cell)
            && !request.names.find(cell) && !request.options.labelMap.find(cell)
            && !recurs(cells, top, column);
    }
    return countsFromZero || areOddWords;
}

} // namespace

Columns Columns::ofTable(Table given, const DataRequest& request)
{
    const auto table = std::make_shared<Table>(std::move(given));
    if (const auto row = findNamedHeader(viewOf(table), request))
        table->takeHeader(*row);
    else if (const size_t top = firstFullRow(viewOf(table)); isHeader(viewOf(table), top, request))
        table->takeHeader(top);
    return viewOf(table);
}

Columns Columns::onlyRows(const std::vector<size_t>& kept) const
{
    const auto at = std::make_shared<const std::vector<size_t>>(kept);
    return {names,
            count,
            kept.size(),
            [at, read = cell](size_t row, size_t column) { return read((*at)[row], column); },
            [at, read = verbatim](size_t row, size_t column) { return read((*at)[row], column); },
            [at, read = lineOf](size_t row) { return read((*at)[row]); },
            [at, read = numbers](size_t column) {
                std::vector<double> values = read(column);
                for (size_t row = 0; row < at->size(); ++row)
                    values[row] = values[(*at)[row]];
                values.resize(at->size());
                return values;
            }};
}

std::string Columns::title(size_t column) const
{
    return names.empty() || names[column].empty() ? concat("column ", column + 1)
                                                  : inQuotes(shortened(names[column], 40));
}

std::optional<size_t> Columns::find(const Strings& wanted) const
{
    for (const std::string& name : wanted) {
        if (std::ranges::count(names, name) == 1)
            return std::ranges::find(names, name) - names.begin();
        const auto matches = std::ranges::count(names, loosely(name), loosely);
        if (matches > 1) {
            fail("several columns are named ", inQuotes(name),
                 ". Give the number of the right one with --label-column or --input-column");
        }
        if (matches == 1)
            return std::ranges::find(names, loosely(name), loosely) - names.begin();
    }
    return std::nullopt;
}

size_t Columns::require(const std::string& wanted) const
{
    if (const auto column = find({wanted}))
        return *column;
    if (const auto number = wholeNumberIn(wanted);
        number && *number >= 1 && size_t(*number) <= count)
        return *number - 1;
    fail("it has no column ", inQuotes(wanted), ". Give ",
         names.empty() ? "" : "one of " + abridged(names, 12) + ", or ", "a number from 1 to ",
         count);
}

bool Columns::mostly(size_t column, const std::function<bool(std::string_view)>& test,
                     size_t first) const
{
    constexpr size_t examined = 200;
    int balance = 0;
    for (size_t row = first; row < std::min(rows, examined); ++row) {
        if (const std::string_view text = cell(row, column); !text.empty())
            balance += test(text) ? 1 : -1;
    }
    return balance > 0;
}

bool isNumber(std::string_view text)
{
    return numberIn(text).has_value();
}

const Strings& labelColumnNames()
{
    static const Strings names = {"label",      "labels",       "target",     "targets",
                                  "class",      "class_id",     "class_name", "label_id",
                                  "gold_label", "true_label",   "y_true",     "category",
                                  "sentiment",  "is_duplicate", "y",          "tags",
                                  "genres",     "categories",   "classes"};
    return names;
}

const Strings& imageColumnNames()
{
    static const Strings names = {"image",    "image_id", "image_name", "img", "id_code",
                                  "filename", "file",     "path",       "id"};
    return names;
}

const Strings& textColumnNames()
{
    static const Strings names = {"text", "sentence", "review", "content", "tweet", "comment_text"};
    return names;
}

const std::vector<std::pair<std::string, std::string>>& textPairNames()
{
    static const std::vector<std::pair<std::string, std::string>> names = {
        {"sentence1", "sentence2"},  {"premise", "hypothesis"}, {"question1", "question2"},
        {"question", "sentence"},    {"question", "passage"},   {"text1", "text2"},
        {"text_a", "text_b"},        {"text", "text_pair"},     {"#1 String", "#2 String"},
        {"sentence_a", "sentence_b"}};
    return names;
}

const Strings& sourceColumnNames()
{
    static const Strings names = {"source",     "src",      "source_text", "input",
                                  "input_text", "prompt",   "question",    "article",
                                  "document",   "dialogue", "text",        "sentence"};
    return names;
}

const Strings& answerColumnNames()
{
    static const Strings names = {"target",     "tgt",         "target_text", "output",
                                  "completion", "response",    "answer",      "summary",
                                  "highlights", "translation", "reference"};
    return names;
}

const Strings& indexColumnNames()
{
    static const Strings names = {"", "id", "idx", "index", "unnamed0", "row", "rowid", "sampleid"};
    return names;
}

} // namespace moduscope
