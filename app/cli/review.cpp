#include "app/cli/commands.h"
#include "app/cli/matrix_files.h"
#include "app/cli/result_file.h"
#include "model/diagnosis/page_sections.h"
#include "model/eval/distributed/evaluate_together.h"
#include "model/eval/evaluate.h"
#include "model/eval/imported/prediction_files.h"
#include "model/eval/metrics/matrix_views.h"
#include "model/eval/report/evaluation_json.h"
#include "model/eval/report/findings_files.h"
#include "model/eval/report/result_files.h"
#include "model/eval/report/review_page.h"

#include <iomanip>
#include <set>

namespace moduscope::cli {
namespace {

std::string worstText(const ConfusionMatrix& matrix)
{
    std::string text =
        concat("The confusion matrix has ", matrix.size(), " classes; --matrix saves it.\n");
    const std::vector<Confusion> worst = worstConfusions(matrix, 10);
    if (!worst.empty())
        text += "The worst confusions, true → predicted:\n";
    for (const Confusion& cell : worst)
        text += concat(std::setw(9), cell.count, "  ", matrix.nameAt(cell.row), " → ",
                       matrix.nameAt(cell.column), '\n');
    return text;
}

std::string matrixText(const ConfusionMatrix& matrix)
{
    constexpr size_t widestPrinted = 20;
    if (matrix.size() > widestPrinted)
        return worstText(matrix);
    const auto cell = std::setw(int(std::max(std::to_string(matrix.total()).size(),
                                             std::to_string(matrix.labels.back()).size()))
                                + 2);
    std::string text = concat("Rows are true classes, columns predicted ones.\n", cell, "");
    for (const int64_t label : matrix.labels)
        text += concat(cell, label);
    for (size_t row = 0; row < matrix.size(); ++row) {
        text += concat('\n', cell, matrix.labels[row]);
        for (size_t column = 0; column < matrix.size(); ++column)
            text += concat(cell, matrix.at(row, column));
        text += matrix.names.empty() ? "" : "  " + matrix.names[row];
    }
    return text + '\n';
}

/// What `eval` and `report` print and save. The files are opened before the work.
class Review {
public:
    explicit Review(const Arguments& arguments)
        : m_arguments(arguments)
    {
        if (!arguments.report.empty())
            reportFormatOf(arguments.report);
        std::set<std::filesystem::path> taken;
        const auto open = [&](std::optional<ResultFile>& file, const std::filesystem::path& path) {
            if (path.empty())
                return;
            file.emplace(path, arguments);
            if (!taken.insert(weakly_canonical(absolute(path))).second)
                fail(path.string(), ": it is named for two results, and can hold only one");
        };
        open(m_predictions, arguments.predictions);
        open(m_report, arguments.report);
        open(m_page, arguments.page);
        checkMatrixFolder(arguments);
    }

    void present(const Evaluation& evaluation, ReviewContext context, const Progress& progress,
                 Output& output)
    {
        output.warn(evaluation.warnings);
        output.note(evaluation.notes);
        if (const Thresholds& given = m_arguments.thresholds;
            (given.confidence && !evaluation.thresholds.confidence)
            || (given.overlap && !evaluation.thresholds.overlap))
            fail(given.overlap ? "--iou is for boxes" : "--threshold is for tags and boxes",
                 ", and does not apply to the task ", evaluation.task->name());
        if (m_arguments.json) {
            output.json = evaluationJson(evaluation);
            if (m_arguments.curves)
                output.json["curves"] = curvesJson(evaluation);
        } else {
            std::ostringstream report;
            if (!evaluation.perplexity || evaluation.isPartial())
                writeReport(evaluation, ReportFormat::Text, report);
            output.text = concat(matrixText(evaluation.matrix), '\n', report.str(), '\n');
            if (!evaluation.isPartial())
                output.text += concat(evaluation.details(), '\n', evaluation.summary(), '\n');
        }
        if (evaluation.isPartial()) {
            output.warnings.emplace_back(
                "The run was interrupted, so the result is partial and no file was written.");
            output.status = interruptedStatus;
            return;
        }
        if (m_predictions)
            m_predictions->write([&](std::ostream& stream) {
                const bool isCoco = evaluation.task == &detection()
                    && lowercase(m_arguments.predictions.extension().string()) == ".json";
                (isCoco ? writeCocoResults : writePredictions)(evaluation, context.data, stream);
            });
        if (m_report)
            m_report->write([&](std::ostream& stream) {
                writeReport(evaluation, reportFormatOf(m_arguments.report), stream);
            });
        if (m_page)
            m_page->write([&](std::ostream& stream) {
                context.sections =
                    diagnosisSections(evaluation, context, context.network != nullptr, progress);
                writeReviewPage(evaluation, context, stream, progress);
            });
        saveMatrix(evaluation, m_arguments, progress, output);
    }

private:
    const Arguments& m_arguments;
    std::optional<ResultFile> m_predictions;
    std::optional<ResultFile> m_report;
    std::optional<ResultFile> m_page;
};

/// `group` is null unless several processes share the work.
void evaluateAndPresent(const Arguments& arguments, RankGroup* group, const Progress& progress,
                        Output& output)
{
    EvaluationOptions options = evaluationOptions(arguments);
    if (group != nullptr)
        options.run.device = group->launch().deviceFor(arguments.device);

    options.keepsPartial = true;
    std::optional<Review> review;
    if (!output.isSilent)
        review.emplace(arguments);
    Provenance provenance;
    const Network network = loadEdited(arguments, progress, output, &provenance);
    network.requireRunnable();
    const auto data = openData(provenance, arguments, progress, output);
    // A page lists suspected labels, which go by the scores.
    options.keepsScores = arguments.curves || (!arguments.page.empty() && !data->labels().empty());
    std::vector<Facet> facets;
    for (const std::string& column : arguments.dataOptions.asideColumns)
        facets.push_back(facetNamed(*data, column, progress));
    const std::optional<Evaluation> evaluation = group != nullptr
        ? evaluateTogether(*group, network, *data, options, progress)
        : evaluateWith(network, *data, options, progress);
    if (!evaluation)
        return;

    Strings steps;
    for (const Step& step : provenance.recipe)
        steps.push_back(describe(step));
    const std::string model = network.origin().fileName();
    const ReviewContext context{
        concat(model, " on ", displayName(arguments.data)),
        {{"Model", model},
         {"Edits", steps.empty() ? "none" : join(steps, "; ")},
         {"Data", concat(displayName(arguments.data), ". ", join(data->notes(), " "))}},
        &network,
        data.get(),
        arguments.dataOptions,
        settledSamples(provenance.decisions, *data, progress)};
    review->present(*evaluation, context, progress, output);
    if (!facets.empty())
        addSlices(slicesOf(*evaluation, facets), output);
    if (arguments.costs && !evaluation->isPartial())
        addRunningCost(network, *data, evaluation->run, progress, output);
}

} // namespace

void runEval(const Arguments& arguments, const Progress& progress, Output& output)
{
    const std::optional<Launch> launch = Launch::fromEnvironment();
    if (!launch) {
        evaluateAndPresent(arguments, nullptr, progress, output);
        return;
    }
    RankGroup group(*launch);
    output.isSilent = !launch->isLast();
    try {
        evaluateAndPresent(arguments, &group, output.isSilent ? Progress{progress.stop} : progress,
                           output);
        output.json["ranks"] = launch->size;
    } catch (const std::exception& exception) {
        group.abandon(toError(exception).what());
        throw;
    }
}

void runReport(const Arguments& arguments, const Progress& progress, Output& output)
{
    Review review(arguments);
    const bool hasTruth = !arguments.truth.empty();
    const Evaluation evaluation = readPredictions(
        {hasTruth ? arguments.truth : arguments.data, hasTruth ? arguments.data : arguments.input,
         arguments.dataOptions.labels, arguments.dataOptions.labelMap, arguments.scores.kind,
         arguments.dataOptions.task, arguments.thresholds},
        {progress.stop});
    review.present(
        evaluation,
        {concat("Predictions in ",
                displayName(arguments.input.empty() ? arguments.data : arguments.input))},
        progress, output);
}

} // namespace moduscope::cli
