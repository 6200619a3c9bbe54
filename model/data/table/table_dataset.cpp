#include "model/data/table/table_dataset.h"

#include "model/base/limits.h"
#include "model/data/files/file_list.h"
#include "model/data/image/byte_images.h"
#include "model/data/table/column_roles.h"
#include "model/data/table/json_lines.h"
#include "model/data/table/tag_columns.h"
#include "model/data/table/text_pairs.h"
#include "model/data/text/conll.h"
#include "model/data/text/language_dataset.h"
#include "model/data/text/text_dataset.h"
#include "model/data/text/text_inputs.h"
#include "model/graph/program.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>

#include <cmath>

namespace moduscope {
namespace {

/// What all kinds of table have in common.
struct Rows {
    std::vector<int64_t> lines;
    LabelTally tally{LabelStyle::Written};
    /// By row, the entry of its label in `tally`. Empty if there are no labels.
    std::vector<int64_t> labels;

    Rows(const Columns& columns, const ColumnRoles& roles)
    {
        for (size_t row = 0; row < columns.rows; ++row) {
            lines.push_back(columns.lineOf(row));
            if (roles.label)
                labels.push_back(tally.add(columns.cell(row, *roles.label), lines.back()));
        }
    }
};

class FeatureTable : public Dataset {
public:
    FeatureTable(const Columns& columns, const ColumnRoles& roles, const DataRequest& request)
    {
        m_path = request.path;
        m_notes = {roles.description};
        const std::vector<InputSpec>& inputs = request.network.program().listing().inputs;
        const std::string dtype = inputs.empty() ? "" : inputs.front().dtype;
        // Doubles keep whole numbers exact until they are converted for the model.
        const bool isExact = dtype == "float64" || dtype.starts_with("int");
        const int64_t width = std::ssize(roles.inputs);
        m_values = at::empty({int64_t(columns.rows), width}, isExact ? at::kDouble : at::kFloat);
        for (int64_t i = 0; i < width; ++i) {
            request.progress.advance(i, width);
            const std::vector<double> values = columns.numbers(roles.inputs[i]);
            const auto gap = std::ranges::find_if(values, [](double v) { return std::isnan(v); });
            if (gap != values.end()) {
                fail("line ", columns.lineOf(gap - values.begin()), " has no number in ",
                     columns.title(roles.inputs[i]));
            }
            const at::Tensor column = at::empty({std::ssize(values)}, at::kDouble);
            std::ranges::copy(values, column.data_ptr<double>());
            m_values.select(1, i).copy_(column);
        }
        if (Shape shape = sampleShapeOf(request.network);
            !shape.empty() && c10::multiply_integers(shape) == width) {
            shape.insert(shape.begin(), m_values.size(0));
            m_values = m_values.view(shape);
        }
        Rows rows(columns, roles);
        m_lines = std::move(rows.lines);
        m_labels = std::move(rows.labels);
        adopt(mapColumn(rows.tally, request));
    }

    Kind kind() const override { return Kind::Features; }
    int64_t size() const override { return std::ssize(m_lines); }
    std::string sourceOf(int64_t sample) const override
    {
        return concat(m_path.filename().string(), ", line ", m_lines.at(sample));
    }

    Batch read(int64_t first, int64_t count) const override
    {
        // A copy, since a model may write to its input.
        Batch batch{.inputs = {{"features", Tensor(m_values.narrow(0, first, count).clone())}}};
        for (int64_t sample = first; sample < first + count; ++sample)
            batch.samples.push_back(sample);
        return batch;
    }

private:
    at::Tensor m_values;
    std::vector<int64_t> m_lines;
};

Corpus corpusOf(const Columns& columns, const ColumnRoles& roles)
{
    Rows rows(columns, roles);
    Corpus corpus{.tally = std::move(rows.tally), .description = roles.description};
    for (size_t row = 0; row < columns.rows; ++row) {
        Corpus::Sample& sample =
            corpus.samples.emplace_back(Corpus::Sample{.line = rows.lines[row]});
        for (const size_t column : roles.inputs)
            sample.parts.emplace_back(columns.verbatim(row, column));
        if (roles.label)
            sample.labels = {rows.labels[row]};
    }
    return corpus;
}

/// Without a tokenizer, a table for such a model can only hold token ids.
LanguageKind languageOf(const DataRequest& request)
{
    return takesText(request.network, request.options) ? languageKindOf(request.network)
                                                       : LanguageKind::None;
}

bool isNamedLikeTable(const std::filesystem::path& path)
{
    static const Strings extensions = {".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson"};
    return std::ranges::count(extensions, lowercase(path.extension().string())) > 0;
}

std::shared_ptr<Dataset> openByRoles(const Columns& columns, const ColumnRoles& roles,
                                     const DataRequest& request)
{
    switch (roles.kind) {
    case Dataset::Kind::Text:
        return openCorpus(corpusOf(columns, roles), request);
    case Dataset::Kind::Features:
        return std::make_shared<FeatureTable>(columns, roles, request);
    default:
        return openFileList(columns, roles, request);
    }
}

std::shared_ptr<Dataset> openColumns(Columns columns, const DataRequest& request)
{
    if (columns.rows == 0)
        fail("it has no samples");
    if (const LanguageKind kind = languageOf(request); kind != LanguageKind::None)
        return openTextPairs(textPairsIn(columns, kind, request.options), request);
    ColumnRoles roles = ColumnRoles::of(columns, request);
    std::optional<TagTable> tags;
    if (!roles.tags.empty())
        tags = tagsInColumns(columns, roles.tags);
    else if (roles.label && !roles.hasMasks) {
        if (roles.kind == Dataset::Kind::Images || roles.kind == Dataset::Kind::Sound)
            tags = tagsInRows(columns, roles.inputs.front(), *roles.label, request);
        if (!tags)
            tags = tagsListedIn(columns, *roles.label, request);
        if (tags)
            roles.tags = {std::exchange(roles.label, std::nullopt).value()};
    }
    const std::shared_ptr<Dataset> data = openByRoles(columns, roles, request);
    if (tags)
        data->adoptTags(*tags, request);
    std::vector<size_t> spare;
    for (size_t column = 0; column < columns.count; ++column) {
        if (column != roles.label && std::ranges::count(roles.tags, column) == 0
            && (roles.kind == Dataset::Kind::Features
                || std::ranges::count(roles.inputs, column) == 0))
            spare.push_back(column);
    }
    data->keepTable(columns, std::move(spare));
    return roles.kind == Dataset::Kind::Features ? asImagesIfBytes(data, request) : data;
}

} // namespace

std::shared_ptr<Dataset> openTextFile(const std::string& text, const DataRequest& request)
{
    if (!isNamedLikeTable(request.path) && languageKindOf(request.network) == LanguageKind::Causal)
        return openPlainText(text, request);
    return openTable(text, request);
}

std::shared_ptr<Dataset> openTable(const std::string& text, const DataRequest& request)
{
    for (const char lineEnd : {'\n', '\r'})
        checkLimit(std::ranges::count(text, lineEnd), limit::rows, "rows");
    if (looksLikeJsonLines(text, request.path)) {
        auto content = readJsonLines(text, request);
        if (auto* corpus = std::get_if<Corpus>(&content))
            return openCorpus(std::move(*corpus), request);
        return openColumns(std::get<Columns>(content), request);
    }
    if (languageOf(request) == LanguageKind::None && looksLikeConll(text, request))
        return openCorpus(readConll(text, request.options), request);
    std::optional<Table> spaced =
        takesImages(request.network) ? tableOfSpacedList(text) : std::nullopt;
    return openColumns(Columns::ofTable(spaced ? std::move(*spaced) : Table(text), request),
                       request);
}

} // namespace moduscope
