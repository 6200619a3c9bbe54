#include "model/data/table/json_lines.h"

#include "model/base/json.h"
#include "model/base/table.h"

#include <cmath>

namespace moduscope {
namespace {

struct Record {
    OrderedJson object;
    /// In a list, which may be all on one line, its number from 1.
    int64_t line = 0;
};

std::vector<Record> recordsOf(std::string_view text, const Progress& progress)
{

    std::vector<Record> records;
    if (trimmed(text).starts_with('[')) {
        for (OrderedJson& item : parseJson(text))
            records.push_back({std::move(item), std::ssize(records) + 1});
    } else {
        int64_t number = 0;
        for (const std::string& line : split(text, text.find('\n') == text.npos ? '\r' : '\n')) {
            progress.throwIfCancelled();
            if (++number; !trimmed(line).empty())
                records.push_back(
                    {inContext(concat("line ", number), [&] { return parseJson(line); }), number});
        }
    }
    for (const Record& record : records) {
        if (!record.object.is_object())
            fail("line ", record.line, R"( is not an object such as {"text": "fine", "label": 1})");
    }
    if (records.empty())
        fail("it has no samples");
    return records;
}

/// True and false are the classes 1 and 0.
std::string textOf(const OrderedJson& value)
{
    if (value.is_boolean())
        return value.get<bool>() ? "1" : "0";
    if (value.is_null())
        return {};
    return value.is_string() ? value.get<std::string>() : jsonText(value);
}

/// The keys of plain values, or of lists, in the order of their appearance.
Columns keysOf(const std::vector<Record>& records, bool lists)
{
    Columns columns;
    for (const Record& record : records) {
        for (const auto& item : record.object.items()) {
            const bool suits = lists ? item.value().is_array() : item.value().is_primitive();
            if (suits && std::ranges::count(columns.names, item.key()) == 0)
                columns.names.push_back(item.key());
        }
    }
    columns.count = columns.names.size();
    return columns;
}

/// Of the keys that have lists, it takes only that of the labels.
Columns columnsOf(const std::vector<Record>& records, const Columns& lists,
                  const DataOptions& options)
{
    Columns columns = keysOf(records, /*lists=*/false);
    if (const auto tags = lists.find(options.labelColumn.empty() ? labelColumnNames()
                                                                 : Strings{options.labelColumn});
        tags && std::ranges::count(columns.names, lists.names[*tags]) == 0
        && (!options.labelColumn.empty() || !columns.find(labelColumnNames()))) {
        columns.names.push_back(lists.names[*tags]);
        ++columns.count;
    }
    const auto cells = std::make_shared<std::vector<Strings>>();
    std::vector<int64_t> lines;
    for (const Record& record : records) {
        Strings& row = cells->emplace_back();
        for (const std::string& key : columns.names)
            row.push_back(textOf(record.object.value(key, OrderedJson())));
        lines.push_back(record.line);
    }
    columns.rows = records.size();
    columns.cell = [cells](size_t row, size_t column) { return trimmed((*cells)[row][column]); };
    columns.verbatim = [cells](size_t row, size_t column) {
        return std::string_view((*cells)[row][column]);
    };
    columns.lineOf = [lines](size_t row) { return lines[row]; };
    columns.numbers = [plain = columns](size_t column) {
        std::vector<double> values;
        values.reserve(plain.rows);
        for (size_t row = 0; row < plain.rows; ++row)
            values.push_back(numberIn(plain.cell(row, column)).value_or(std::nan("")));
        return values;
    };
    return columns;
}

std::optional<size_t> findTags(const Columns& lists, size_t words, const DataOptions& options)
{
    if (!options.labelColumn.empty())
        return lists.require(options.labelColumn);
    if (const auto named = lists.find({"ner_tags", "labels", "tags", "label", "ner"}))
        return named;
    if (lists.count > 2) {
        fail("it is unclear which of ", abridged(lists.names),
             " has the tags. Name it with --label-column");
    }
    return lists.count == 2 ? std::optional(1 - words) : std::nullopt;
}

Corpus corpusOf(const std::vector<Record>& records, const Columns& lists, size_t words,
                std::optional<size_t> tags)
{
    Corpus corpus{.description = concat("Words: ", lists.title(words),
                                        ". Tags: ", tags ? lists.title(*tags) : "none", '.')};
    for (const Record& record : records) {
        const auto listAt = [&](size_t column) -> const OrderedJson& {
            const auto found = record.object.find(lists.names[column]);
            if (found == record.object.end() || !found->is_array())
                fail("line ", record.line, " has no list named ", lists.title(column));
            return *found;
        };
        Corpus::Sample& sample = corpus.samples.emplace_back(Corpus::Sample{.line = record.line});
        for (const OrderedJson& word : listAt(words))
            sample.parts.push_back(textOf(word));
        if (!tags)
            continue;
        for (const OrderedJson& tag : listAt(*tags))
            sample.labels.push_back(corpus.tally.add(trimmed(textOf(tag)), record.line));
        if (sample.labels.size() != sample.parts.size()) {
            fail("line ", record.line, " has ", counted(std::ssize(sample.parts), "word"), ", but ",
                 counted(std::ssize(sample.labels), "tag"));
        }
    }
    return corpus;
}

} // namespace

bool looksLikeJsonLines(std::string_view text, const std::filesystem::path& path)
{
    const std::string extension = lowercase(path.extension().string());
    text = trimmed(text);
    if (text.starts_with('['))
        text = trimmed(text.substr(1));
    return extension.starts_with(".json") || extension == ".ndjson"
        || (text.starts_with('{') && trimmed(text.substr(1)).starts_with('"'));
}

Table tableOfJsonLines(std::string_view text)
{
    const std::vector<Record> records = recordsOf(text, {});
    const Strings plain = keysOf(records, /*lists=*/false).names;
    const Strings lists = keysOf(records, /*lists=*/true).names;
    // Lists of one length, such as words and their tags, give a row for each of their members.
    const bool spreads = lists.size() > 1
        && Columns{.names = plain}.find({"predicted", "prediction", "pred", "y_pred"})
            == std::nullopt;
    const Strings& keys = spreads ? lists : plain;
    std::vector<Strings> rows = {keys};
    if (spreads)
        rows.front().emplace_back("sentence id");
    std::vector<int64_t> lines = {0};
    for (size_t index = 0; index < records.size(); ++index) {
        const OrderedJson& object = records[index].object;
        const size_t count = spreads ? object.value(keys.front(), OrderedJson()).size() : 1;
        rows.resize(rows.size() + count);
        lines.resize(rows.size(), records[index].line);
        for (const std::string& key : keys) {
            const OrderedJson value = object.value(key, OrderedJson());
            if (spreads && (!value.is_array() || value.size() != count))
                fail("line ", records[index].line, " has lists of different lengths");
            for (size_t i = 0; i < count; ++i)
                rows[rows.size() - count + i].push_back(textOf(spreads ? value[i] : value));
        }
        for (size_t i = 0; spreads && i < count; ++i)
            rows[rows.size() - count + i].push_back(std::to_string(index));
    }
    if (keys.empty())
        fail("its objects have no labels");
    return {rows, std::move(lines)};
}

std::variant<Corpus, Columns> readJsonLines(std::string_view text, const DataRequest& request)
{
    const DataOptions& options = request.options;
    const std::vector<Record> records = recordsOf(text, request.progress);
    const Columns lists = keysOf(records, /*lists=*/true);
    const Columns plain = keysOf(records, /*lists=*/false);
    const auto words =
        lists.find(options.inputColumns.empty() ? Strings{"tokens", "words", "text", "sentence"}
                                                : options.inputColumns);
    // Data sets of sentences may list the words beside the text.
    const bool labelsSentences = options.labelColumn.empty()
        ? lists.count == 1 && plain.find(labelColumnNames())
        : plain.find({options.labelColumn}).has_value();
    if (!words || labelsSentences)
        return columnsOf(records, lists, options);
    return corpusOf(records, lists, *words, findTags(lists, *words, options));
}

} // namespace moduscope
