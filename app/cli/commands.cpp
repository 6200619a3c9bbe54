#include "app/cli/commands.h"

#include "app/cli/result_file.h"
#include "model/analysis/check.h"
#include "model/eval/evaluate.h"
#include "model/eval/report.h"
#include "model/formats/export.h"
#include "model/formats/open.h"
#include "model/plan/plan_files.h"
#include "model/transforms/recipe.h"
#include "model/transforms/transform.h"

#include <iomanip>

namespace moduscope::cli {
namespace {

namespace fs = std::filesystem;

OrderedJson reportJson(const Report& report)
{
    OrderedJson json;
    const auto add = [&](const Report::Row& row) {
        json[row.name] = {{"precision", row.precision},
                          {"recall", row.recall},
                          {"f1-score", row.f1},
                          {"support", row.support}};
    };
    std::ranges::for_each(report.classes, add);
    json["accuracy"] = report.accuracy;
    add(report.macroAverage);
    add(report.weightedAverage);
    return json;
}

OrderedJson evaluationJson(const Evaluation& evaluation)
{
    const ConfusionMatrix& matrix = evaluation.matrix;
    Strings names;
    OrderedJson rows = OrderedJson::array();
    for (size_t row = 0; row < matrix.size(); ++row) {
        names.push_back(matrix.nameAt(row));
        rows.push_back(std::span(matrix.counts).subspan(row * matrix.size(), matrix.size()));
    }
    return {{"samples", matrix.total()},
            {"accuracy", matrix.accuracy()},
            {"labels", matrix.labels},
            {"names", names},
            {"confusion", std::move(rows)},
            {"report", reportJson(Report(matrix))},
            {"device", evaluation.run.device.name},
            {"precision", precisionName(evaluation.run.precision)},
            {"seconds", evaluation.seconds}};
}

std::string matrixText(const ConfusionMatrix& matrix)
{
    constexpr size_t widestPrinted = 20;
    if (matrix.size() > widestPrinted)
        return concat("The confusion matrix has ", matrix.size(), " classes; --json gives it.\n");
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

} // namespace

RunOptions runOptions(const Arguments& arguments)
{
    return {chooseDevice(arguments.device), precisionNamed(arguments.precision)};
}

Network loadEdited(const Arguments& arguments, const Progress& progress, Output& output,
                   Provenance* provenance)
{
    // Recipes are read first: a typo should not have to wait for a large model.
    std::vector<std::pair<std::string, Step>> steps;
    for (const Arguments::EditSource& source : arguments.edits) {
        if (const auto* path = std::get_if<fs::path>(&source)) {
            int number = 0;
            for (Step& step : loadRecipe(*path))
                steps.emplace_back(concat(path->string(), ": step ", ++number), std::move(step));
        } else {
            steps.emplace_back(arguments.model.string(), std::get<Step>(source));
        }
    }

    Network network = openModelAt(arguments.model, arguments.key, {progress.stop, {}});
    output.warn(network.origin().warnings);
    if (provenance != nullptr)
        provenance->original = network;
    for (const auto& step : steps) {
        StepResult result =
            inContext(step.first, [&] { return applyStep(network, step.second, progress); });
        network = std::move(result.network);
        if (provenance != nullptr)
            provenance->recipe.push_back(std::move(result.step));
        output.notes.push_back(concat(describe(step.second), ": ", result.summary));
        output.warn(result.warnings);
    }
    return network;
}

void runImport(const Arguments& arguments, const Progress& progress, Output& output)
{
    const ImportResult result =
        importModel(arguments.import, {progress.stop, {}, progress.onStage});
    output.notes = result.notes;
    output.warnings = result.warnings;
    output.json = {
        {"output", arguments.import.output.string()},
        {"format", formatName(Format::Pt2)},
        {"runnable", result.relativeError.has_value()},
        {"parameters",
         {{"total", result.parameters.total}, {"trainable", result.parameters.trainable}}},
        {"relative_error",
         result.relativeError ? OrderedJson(*result.relativeError) : OrderedJson()}};
    output.text = concat("Wrote ", arguments.import.output.string(), ". ", result.summary(), '\n');
}

void runCheck(const Arguments& arguments, const Progress& progress, Output& output)
{
    const Selector scope(arguments.select.value_or("."));
    const Selector predicate(arguments.predicate);
    const Network network = loadEdited(arguments, progress, output);
    const CheckResult result =
        inContext(arguments.model.string(), [&] { return check(network, scope, predicate); });
    output.warn(result.warnings);
    if (network.hasUnrecordedFlags())
        output.warnings.emplace_back(
            "Where the file does not record requires_grad, it is taken to be on.");
    output.status = result.offenders.empty() ? 0 : 1;
    output.json = {{"ok", result.offenders.empty()},
                   {"checked", result.checked},
                   {"offenders", result.offenders}};
    for (const std::string& offender : result.offenders)
        output.text += (offender.empty() ? "." : offender) + '\n';
    output.text += concat(inQuotes(predicate.text()), " holds for ",
                          groupedDigits(result.checked - std::ssize(result.offenders)), " of ",
                          groupedDigits(result.checked), ".\n");
}

void runExport(const Arguments& arguments, const Progress& progress, Output& output)
{
    Provenance provenance;
    const Network network =
        loadEdited(arguments, progress, output, arguments.plan.empty() ? nullptr : &provenance);
    const auto [result, weights] = provenance.original
        ? exportWithPlan(*provenance.original, network, provenance.recipe,
                         {arguments.output, arguments.plan}, {}, {progress.stop})
        : PlannedExport{exportModel(network, arguments.output, {}, {progress.stop})};
    output.warn(result.warnings);
    const ParameterCount count = network.countParameters();
    output.json = {{"output", arguments.output.string()},
                   {"format", formatName(result.format)},
                   {"parameters", {{"total", count.total}, {"trainable", count.trainable}}},
                   {"outputs_checked", result.outputsChecked}};
    output.text = concat("Wrote ", arguments.output.string(), ". ", result.summary(), '\n');
    if (arguments.plan.empty())
        return;
    output.json["plan"] = arguments.plan.string();
    output.json["plan_weights"] = weights.empty() ? OrderedJson() : OrderedJson(weights.string());
    output.text +=
        concat("Wrote the plan ", arguments.plan.string(),
               weights.empty() ? "" : ", which needs " + weights.string() + " beside it", ".\n");
}

void runEval(const Arguments& arguments, const Progress& progress, Output& output)
{
    const RunOptions run = runOptions(arguments);
    std::optional<ResultFile> predictions;
    if (!arguments.predictions.empty())
        predictions.emplace(arguments.predictions, arguments);
    const Network network = loadEdited(arguments, progress, output);
    network.requireRunnable();
    const auto data = openDataset(arguments.data, network, arguments.dataOptions);
    std::ranges::copy(data->notes(), std::back_inserter(output.notes));

    const Evaluation evaluation = evaluate(network, *data, run, arguments.batchSize, progress);
    output.warn(evaluation.warnings);
    if (predictions)
        predictions->write(
            [&](std::ostream& stream) { writePredictions(evaluation, *data, stream); });
    output.json = evaluationJson(evaluation);
    output.text = concat(matrixText(evaluation.matrix), '\n', Report(evaluation.matrix).text(),
                         '\n', evaluation.summary(), '\n');
}

} // namespace moduscope::cli
