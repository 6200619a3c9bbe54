#include "model/data/table/text_pairs.h"

#include <algorithm>

namespace moduscope {
namespace {

std::vector<size_t> pairColumns(const Columns& columns, LanguageKind kind,
                                const DataOptions& options)
{
    std::vector<size_t> chosen;
    for (const std::string& name : options.inputColumns)
        chosen.push_back(columns.require(name));
    const bool needsAnswer = kind != LanguageKind::Causal;
    std::optional<size_t> answer = options.labelColumn.empty()
        ? columns.find(answerColumnNames())
        : columns.require(options.labelColumn);
    if (options.labelColumn.empty() && (chosen.size() > 1 || (!needsAnswer && !chosen.empty())))
        answer.reset();

    std::vector<size_t> free;
    for (size_t column = 0; column < columns.count; ++column) {
        const bool isIndex = !columns.names.empty()
            && std::ranges::count(indexColumnNames(), loosely(columns.names[column])) > 0;
        if (!isIndex && column != answer && std::ranges::count(chosen, column) == 0
            && !columns.mostly(column, isNumber))
            free.push_back(column);
    }
    if (const auto named = columns.find(sourceColumnNames());
        chosen.empty() && named && named != answer)
        chosen = {*named};
    else if (chosen.empty() && (free.size() == 1 || (free.size() == 2 && needsAnswer && !answer)))
        chosen = {free.front()};
    std::erase_if(free, [&](size_t column) { return std::ranges::count(chosen, column) > 0; });
    if (!answer && needsAnswer && chosen.size() == 1 && free.size() == 1)
        answer = free.front();
    if (answer && !chosen.empty())
        chosen.push_back(*answer);

    if (chosen.empty() || chosen.size() > 2 || (needsAnswer && chosen.size() < 2)) {
        fail(kind == LanguageKind::Masked
                 ? "a masked language model needs a table of texts with [MASK] and their answers"
                 : needsAnswer ? "an encoder-decoder model needs a table of texts and their targets"
                               : "it is unclear which column has the text",
             ". Name the columns with --input-column and --label-column");
    }
    return chosen;
}

} // namespace

Corpus textPairsIn(const Columns& columns, LanguageKind kind, const DataOptions& options)
{
    const std::vector<size_t> chosen = pairColumns(columns, kind, options);
    Corpus corpus{.description = concat(
                      "Text: ", columns.title(chosen.front()), '.',
                      chosen.size() > 1 ? " Answers: " + columns.title(chosen.back()) + '.' : "")};
    for (size_t row = 0; row < columns.rows; ++row) {
        Corpus::Sample& sample =
            corpus.samples.emplace_back(Corpus::Sample{.line = columns.lineOf(row)});
        for (const size_t column : chosen)
            sample.parts.emplace_back(columns.verbatim(row, column));
    }
    return corpus;
}

} // namespace moduscope
