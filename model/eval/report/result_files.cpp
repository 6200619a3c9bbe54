#include "model/eval/report/result_files.h"

#include "model/base/table.h"
#include "model/eval/report/evaluation_json.h"
#include "model/eval/report/findings_files.h"
#include "model/eval/tasks/tokens/entities.h"

#include <cmath>

namespace moduscope {
namespace {

/// The rows have the values of `columns` if they `areClasses`.
void addRows(std::string& text, const std::vector<Report::Row>& rows, std::string_view prefix = {},
             const std::vector<Report::Column>& columns = {}, bool areClasses = false)
{
    for (const Report::Row& row : rows) {
        text += csvField(concat(prefix, row.name));
        for (const double figure : {row.precision, row.recall, row.f1})
            text += ',' + (std::isnan(figure) ? "" : realText(figure));
        text += concat(',', row.support);
        for (const Report::Column& column : columns)
            text += ',' + (areClasses ? column.textAt(&row - rows.data()) : "");
        text += '\n';
    }
}

} // namespace

void writeMatrixCsv(const ConfusionMatrix& matrix, Normalization normalization,
                    std::ostream& stream)
{
    const std::vector<double> fractions = matrix.normalized(normalization);
    std::string text = "true \\ predicted";
    for (size_t column = 0; column < matrix.size(); ++column)
        text += ',' + csvField(matrix.nameAt(column));
    stream << text << '\n';
    size_t next = 0;
    for (size_t row = 0; row < matrix.size(); ++row) {
        text = csvField(matrix.nameAt(row));
        for (size_t column = 0; column < matrix.size(); ++column) {
            const bool isFilled = next < fractions.size() && matrix.cells[next].row == row
                && matrix.cells[next].column == column;
            text += ',';
            if (!isFilled)
                text += '0';
            else if (normalization == Normalization::None)
                text += std::to_string(matrix.cells[next++].count);
            else
                text += realText(fractions[next++]);
        }
        stream << text << '\n';
    }
}

ReportFormat reportFormatOf(const std::filesystem::path& path)
{
    const std::string extension = lowercase(path.extension().string());
    if (extension == ".json")
        return ReportFormat::Json;
    if (extension == ".csv")
        return ReportFormat::Csv;
    if (extension != ".txt")
        fail(path.string(), ": a report is saved as .txt, .json or .csv");
    return ReportFormat::Text;
}

void writeReport(const Evaluation& evaluation, ReportFormat format, std::ostream& stream)
{
    const Report report = evaluation.report();
    const Entities* entities = evaluation.entities.get();
    std::string text;
    switch (format) {
    case ReportFormat::Text:
        text = evaluation.perplexity && !evaluation.isPartial()
            ? concat(evaluation.summary(), "\n\n", report.text())
            : report.text();
        text += evaluation.task->figuresText(evaluation);
        if (evaluation.corrected)
            text += concat('\n', evaluation.details(), '\n');
        if (evaluation.isPartial())
            text += concat('\n', evaluation.summary(), '\n');
        break;
    case ReportFormat::Json: {
        OrderedJson json = evaluationJson(evaluation);
        json["warnings"] = evaluation.warnings;
        writeJson(json, stream);
        text = '\n';
        break;
    }
    case ReportFormat::Csv:
        text = concat(evaluation.isPartial() ? "class (partial run)" : "class",
                      ",precision,recall,f1-score,support");
        for (const Report::Column& column : report.columns)
            text += ',' + column.title;
        text += '\n';
        addRows(text, report.classes, {}, report.columns, /*areClasses=*/true);
        addRows(text, report.totals(), {}, report.columns);
        if (entities != nullptr) {
            addRows(text, entities->types, "entity ");
            addRows(text, entities->totals(), "entity ");
        }
        break;
    }
    stream << text;
}

std::string sourceOf(const Evaluation& evaluation, size_t prediction, const Dataset* data)
{
    const Prediction& row = evaluation.predictions.at(prediction);
    if (data == nullptr)
        return evaluation.sources.empty()
            ? concat("row ", row.sample)
            : evaluation.sources[evaluation.findings ? row.sample : prediction];
    return evaluation.task->sourceOf(row, *data);
}

void writePredictions(const Evaluation& evaluation, const Dataset* data, std::ostream& stream)
{
    if (evaluation.findings) {
        writeFindings(evaluation, data, stream);
        return;
    }
    const bool areGroups = evaluation.task->groupsPredictions();
    std::string text = concat("index,true,predicted,confidence,source",
                              areGroups ? concat(',', evaluation.task->unit(), 's') : "",
                              ",true_probability,true_name,predicted_name\n");
    const auto nameOf = [&matrix = evaluation.matrix](int64_t id) {
        return csvField(matrix.nameAt(matrix.indexOf(id)));
    };
    for (size_t i = 0; i < evaluation.predictions.size(); ++i) {
        const Prediction& row = evaluation.predictions[i];
        const bool lacksConfidence = evaluation.isImported && std::isnan(row.confidence);
        text +=
            concat(row.sample, ',', row.truth, ',', row.predicted, ',',
                   lacksConfidence ? "" : concat(row.confidence), ',',
                   csvField(sourceOf(evaluation, i, data)), areGroups ? concat(',', row.count) : "",
                   ',', std::isnan(row.loss) ? "" : concat(std::exp(-row.loss)), ',',
                   nameOf(row.truth), ',', nameOf(row.predicted), '\n');
    }
    stream << text;
}

} // namespace moduscope
