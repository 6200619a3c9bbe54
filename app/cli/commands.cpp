#include "app/cli/commands.h"

#include "model/base/temporary_folder.h"
#include "model/compression/reading.h"
#include "model/data/relabelled.h"
#include "model/eval/architecture_choice.h"
#include "model/eval/remembering.h"
#include "model/formats/open.h"
#include "model/handoff/onnx.h"
#include "model/inspect/check.h"
#include "model/project/project.h"
#include "model/transforms/transform.h"

namespace moduscope::cli {

RunOptions runOptions(const Arguments& arguments)
{
    return {chooseDevice(arguments.device), precisionNamed(arguments.precision)};
}

EvaluationOptions evaluationOptions(const Arguments& arguments)
{
    return {.run = runOptions(arguments),
            .batchSize = arguments.batchSize,
            .isExact = arguments.exact,
            .includesTrainedOn = arguments.includesTrainedOn,
            .thresholds = arguments.thresholds};
}

Step applyNoted(Network& network, const std::string& place, const Step& step,
                const Progress& progress, Output& output)
{
    StepResult result = inContext(place, [&] { return applyStep(network, step, progress); });
    network = std::move(result.network);
    output.notes.push_back(concat(describe(step), ": ", result.summary));
    output.warn(result.warnings);
    return std::move(result.step);
}

namespace {

/// Builds as much of the model that a file of weights belongs to as the command needs.
Network builtAsNeeded(const Network& weights, const Arguments& arguments,
                      const std::optional<Project>& project, bool stepsNeedGraph,
                      const Progress& progress, Output& output)
{
    const bool isAsked = arguments.architecture != Architecture();
    const bool isStored = project && project->architecture;
    const Recognition recognition = recognise(weights);
    if (!isAsked && !isStored && recognition.candidates.empty())
        return weights;
    BuildRequest request{isAsked || !isStored ? arguments.architecture : *project->architecture};
    request.isTrusted = isAsked || !isStored;
    const Progress stages{progress.stop, {}, progress.onStage};
    if (arguments.takesDevice() || arguments.costs
        || arguments.command == Arguments::Command::Memory || stepsNeedGraph
        || lowercase(arguments.output.extension().string()) == ".pt2"
        || isOnnxName(arguments.output))
        return buildForData(weights, request, arguments.data, arguments.dataOptions, stages);

    if (!isAsked && !isStored && !recognition.isConfigured())
        return weights;
    // What is only named by its configuration is cheaper to look at without its graph.
    request.extent = request.architecture.spec.empty() && !isStored ? BuildRequest::Extent::Tree
                                                                    : usualExtent(weights);
    try {
        return buildModel(weights, request, stages);
    } catch (const Error& error) {
        if (isAsked)
            throw;
        output.warn({concat("Only the file's own tensors are known. ", error.what())});
        return weights;
    }
}

bool lacksReading(const Step& step)
{
    return step.enabled && step.options.contains("data") && !step.options.contains(readingOption)
        && step.options.at("data") != OptionValue("");
}

/// Has a step read its data as the command reads --data, and for the same network.
Step withReading(Step step, const Network& reader, const Arguments& arguments,
                 const Progress& progress)
{
    const std::filesystem::path path = std::get<std::string>(step.options.at("data"));
    DataOptions options = arguments.dataOptions;
    if (std::error_code ignored;
        !arguments.data.empty() && !equivalent(path, arguments.data, ignored))
        options.images.clear();
    const auto data = openDataset(path, reader, options, {progress.stop});
    inContext(path.string(), [&] { data->requireNoQuestion(); });
    step.options[readingOption] = readingOf(*data, options);
    return step;
}

} // namespace

Network loadEdited(const Arguments& arguments, const Progress& progress, Output& output,
                   Provenance* provenance)
{
    // Recipes are read first: a typo should not have to wait for a large model.
    std::vector<std::pair<std::string, Step>> steps;
    const auto addSteps = [&steps](const std::filesystem::path& file, const Recipe& recipe) {
        for (size_t index = 0; index < recipe.size(); ++index)
            steps.emplace_back(concat(file.string(), ": step ", index + 1), recipe[index]);
    };
    std::optional<Project> project;
    if (isProject(arguments.model)) {
        // A plan may read the steps' files again, at any time until the program ends.
        static const TemporaryFolder folder;
        project = loadProjectWithLastRun(arguments.model, folder.path(), {progress.stop, {}});
    }
    if (arguments.scores != ScoreSettings()) {
        Step step{.op = "scores", .options = {{"output", arguments.scores.output}}};
        if (arguments.scores.kind)
            step.options["kind"] = scoreKindNames()[size_t(*arguments.scores.kind)];
        steps.emplace_back(arguments.model.string(), std::move(step));
    }
    for (const Arguments::EditSource& source : arguments.edits) {
        if (const auto* path = std::get_if<std::filesystem::path>(&source))
            addSteps(*path, loadRecipe(*path));
        else
            steps.emplace_back(arguments.model.string(), std::get<Step>(source));
    }

    Network network = openModelAt(project ? project->model : arguments.model,
                                  project && arguments.key.empty() ? project->key : arguments.key,
                                  {progress.stop, {}});
    const auto needsGraph = [](const Step& step) {
        return step.enabled && transformNamed(step.op).needsProgram;
    };
    network =
        builtAsNeeded(network, arguments, project,
                      std::ranges::any_of(steps, needsGraph, &std::pair<std::string, Step>::second)
                          || (project && std::ranges::any_of(project->recipe, needsGraph)),
                      progress, output);
    output.note(network.origin().notes);
    output.warn(network.origin().warnings);
    size_t projectSteps = 0;
    if (project) {
        if (const auto warning = project->adaptTo(network))
            output.warn({*warning});
        addSteps(arguments.model, project->recipe);
        projectSteps = project->recipe.size();
        std::rotate(steps.begin(), steps.end() - std::ptrdiff_t(projectSteps), steps.end());
    }
    Provenance unwanted;
    Provenance& kept = provenance != nullptr ? *provenance : unwanted;
    if (project)
        kept.decisions = project->decisions;
    if (!arguments.plan.empty() || arguments.folderFormat || arguments.drift)
        kept.original = network;
    const auto noteReader = [&] {
        if (!arguments.data.empty()
            || std::ranges::any_of(steps, lacksReading, &std::pair<std::string, Step>::second))
            kept.reader = network;
    };
    for (size_t index = 0; index <= steps.size(); ++index) {
        const bool remembers = project && index == projectSteps && !project->runs.empty();
        if (remembers)
            network = remembering(std::move(network), *project->runs.back().evaluation);
        if (index == 0 || remembers || transformNamed(steps[index - 1].second.op).bearsOnData)
            noteReader();
        if (index == steps.size())
            break;
        auto& [place, step] = steps[index];
        if (lacksReading(step))
            step = inContext(concat(place, ": ", step.op), [&, given = step] {
                return withReading(given, kept.reader.value(), arguments, progress);
            });
        kept.recipe.push_back(applyNoted(network, place, step, progress, output));
    }
    return network;
}

std::shared_ptr<const Dataset> openData(Provenance& provenance, const Arguments& arguments,
                                        const Progress& progress, Output& output)
{
    auto data = correctedData(
        provenance.decisions,
        openDataset(arguments.data, provenance.reader.value(), arguments.dataOptions, progress),
        progress);
    provenance.reader.reset();
    output.note(data->notes());
    if (const int64_t count = std::ssize(replacedLabelsOf(*data)))
        output.notes.push_back(concat("The project corrects ", counted(count, "label"), '.'));
    for (const std::filesystem::path& result :
         {arguments.output, arguments.predictions, arguments.report, arguments.page}) {
        if (data->isReadFrom(result))
            fail(result.string(), ": the data is read from it, and it would be overwritten");
    }
    return data;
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

} // namespace moduscope::cli
