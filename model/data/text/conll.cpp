#include "model/data/text/conll.h"

#include "model/base/table.h"
#include "model/data/table/columns.h"
#include "model/data/text/text_inputs.h"

#include <algorithm>
#include <utility>

namespace moduscope {
namespace {

struct Line {
    std::vector<std::string_view> fields;
    int64_t number = 0;
    bool startsSentence = false;
};

/// A word may have a space in it where tabs set the columns apart.
std::vector<std::string_view> fieldsOf(std::string_view line)
{
    const char separator = line.find('\t') == line.npos ? ' ' : '\t';
    std::vector<std::string_view> fields;
    for (size_t start = 0; start < line.size();) {
        const size_t end = std::min(line.find(separator, start), line.size());
        if (const std::string_view field = trimmed(line.substr(start, end - start)); !field.empty())
            fields.push_back(field);
        start = end + 1;
    }
    return fields;
}

/// The commonest number of columns.
size_t widthOf(const std::vector<Line>& lines)
{
    std::map<size_t, int64_t> counts = {{0, 0}};
    for (const Line& line : lines)
        ++counts[line.fields.size()];
    return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })
        ->first;
}

/// Without comments, document marks and empty lines.
std::vector<Line> linesOf(std::string_view text, size_t limit)
{
    std::vector<Line> lines;
    bool isAfterGap = true;
    const char ending = text.find('\n') == text.npos ? '\r' : '\n';
    int64_t number = 0;
    for (size_t start = 0; start < text.size() && lines.size() < limit;) {
        const size_t end = std::min(text.find(ending, start), text.size());
        const std::string_view line = trimmed(text.substr(start, end - start));
        start = end + 1;
        ++number;
        if (line.empty() || line.starts_with("-DOCSTART-"))
            isAfterGap = true;
        else
            lines.push_back({fieldsOf(line), number, std::exchange(isAfterGap, false)});
    }

    // "#" and "#tag" are words too, but comments stand before a sentence and fit no columns.
    const size_t width = widthOf(lines);
    for (size_t i = 0; i < lines.size(); ++i) {
        const auto& fields = lines[i].fields;
        const bool fits = fields.size() == width && std::ranges::count(fields, "=") == 0
            && !fields.front().starts_with("# ");
        if (lines[i].startsSentence && fields.front().starts_with('#') && !fits) {
            lines[i].fields.clear();
            if (i + 1 < lines.size())
                lines[i + 1].startsSentence = true;
        }
    }
    std::erase_if(lines, [](const Line& line) { return line.fields.empty(); });
    return lines;
}

bool isHeader(const Line& line)
{
    static const Strings words = {"word", "words", "token", "tokens", "text", "form"};
    static const Strings tags = {"tag", "tags",   "label",   "labels",
                                 "ner", "nertag", "nertags", "pos"};
    const auto has = [&](const Strings& names) {
        return std::ranges::any_of(line.fields, [&](std::string_view field) {
            return std::ranges::count(names, loosely(field)) > 0;
        });
    };
    return has(words) && has(tags) && line.fields.back() != "POS";
}

} // namespace

bool looksLikeConll(std::string_view text, const DataRequest& request)
{
    const std::string extension = lowercase(request.path.extension().string());
    if (extension.starts_with(".conll") || extension.starts_with(".iob") || extension == ".bio")
        return true;
    if (!takesText(request.network, request.options))
        return false;
    const std::vector<Line> lines = linesOf(text, 500);
    const size_t width = widthOf(lines);
    const auto share = [&](const auto& test) {
        return double(std::ranges::count_if(lines, test)) / double(lines.size());
    };
    const auto isWordAndTags = [&](const Line& line) {
        return line.fields.size() == width && std::ranges::none_of(line.fields, [](auto field) {
                   return field.find(' ') != field.npos;
               });
    };
    const auto endsInTag = [](const Line& line) {
        return Tag::from(line.fields.back()).has_value();
    };
    constexpr double most = 0.8;
    return width > 1 && share(isWordAndTags) > most
        && (share(endsInTag) > most || std::ranges::count_if(lines, &Line::startsSentence) > 1);
}

Corpus readConll(std::string_view text, const DataOptions& options)
{
    constexpr size_t universalWidth = 10;
    constexpr size_t universalTags = 3;
    std::vector<Line> lines = linesOf(text, SIZE_MAX);
    Columns columns{.count = widthOf(lines)};
    if (!lines.empty() && lines.front().fields.size() == columns.count && isHeader(lines.front())) {
        columns.names.assign(lines.front().fields.begin(), lines.front().fields.end());
        lines.erase(lines.begin());
    }
    if (lines.empty())
        fail("it has no samples");
    if (columns.count < 2)
        fail("expected a word and its tag on each line, with spaces or tabs between them");
    if (options.inputColumns.size() > 1)
        fail("a CoNLL file has its words in one column, but several were given");

    const bool isNumbered =
        columns.count > 2 && std::ranges::all_of(lines, [](const Line& line) {
            return line.fields.front().find_first_not_of("0123456789-.") == std::string_view::npos;
        });
    const bool isUniversal = isNumbered && columns.count == universalWidth;
    const size_t words = options.inputColumns.empty()
        ? size_t{isNumbered}
        : columns.require(options.inputColumns.front());
    const size_t usualTags = isUniversal ? universalTags : columns.count - 1;
    const size_t tags =
        options.labelColumn.empty() ? usualTags : columns.require(options.labelColumn);

    Corpus corpus{.description = concat("Words: ", columns.title(words),
                                        ". Tags: ", columns.title(tags), '.')};
    for (const Line& line : lines) {
        if (line.fields.size() != columns.count) {
            fail("line ", line.number, " has ", counted(std::ssize(line.fields), "column"),
                 ", but the others have ", columns.count);
        }
        if (line.startsSentence || corpus.samples.empty())
            corpus.samples.push_back({.line = line.number});
        // "1-2" is a contraction of the words that follow, and "8.1" a word that is not there.
        if (isUniversal && line.fields.front().find_first_of("-.") != std::string_view::npos)
            continue;
        corpus.samples.back().parts.emplace_back(line.fields[words]);
        corpus.samples.back().labels.push_back(corpus.tally.add(line.fields[tags], line.number));
    }
    return corpus;
}

} // namespace moduscope
