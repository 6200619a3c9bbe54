#include "app/cli/commands.h"
#include "app/cli/result_file.h"
#include "model/base/temporary_folder.h"
#include "model/eval/report/evaluation_json.h"
#include "model/eval/report/result_files.h"
#include "model/formats/export.h"
#include "model/tuning/cut_cost.h"
#include "model/tuning/probe.h"

#include <iomanip>

namespace moduscope::cli {
namespace {

TuningOptions tuningOptions(const Arguments& arguments)
{
    TuningOptions options = arguments.tuning;
    options.run = runOptions(arguments);
    options.cacheBudget = arguments.cacheSize << 20;
    if (arguments.batchSize > 0)
        options.batchSize = arguments.batchSize;
    return options;
}

/// The edited model and its data, and what is to be written of it.
class Subject {
public:
    Subject(const Arguments& arguments, const Progress& progress, Output& output)
        : network(loadEdited(arguments, progress, output, &provenance))
        , m_arguments(arguments)
        , m_progress(progress)
        , m_output(output)
    {
        network.requireRunnable();
        // A bad path should not cost a whole run.
        if (!arguments.output.empty())
            requireExportName(network, arguments.output);
        for (const auto* path : {&arguments.output, &arguments.plan, &arguments.savedRecipe}) {
            if (!path->empty())
                const ResultFile writable(*path, arguments);
        }
        data =
            openDataset(arguments.data, provenance.reader.value(), arguments.dataOptions, progress);
    }

    /// `stepsWith` gives the steps to the result, which read their tensors from the file given.
    void save(const std::function<Recipe(const std::filesystem::path&)>& stepsWith)
    {
        const bool exports = !m_arguments.output.empty() || !m_arguments.plan.empty();
        if (!exports && m_arguments.savedRecipe.empty())
            return;
        const TemporaryFolder folder;
        Output unheard;
        for (const Step& step : stepsWith(folder.path() / "tuned.safetensors"))
            provenance.recipe.push_back(
                applyNoted(network, m_arguments.model.string(), step, m_progress, unheard));
        if (exports)
            addExport(network, provenance, m_arguments, m_progress, m_output);
        if (!m_arguments.savedRecipe.empty()) {
            saveRecipe(provenance.recipe, m_arguments.savedRecipe);
            m_output.text += concat("Wrote the recipe ", m_arguments.savedRecipe.string(), ".\n");
        }
    }

    Provenance provenance;
    Network network;
    std::shared_ptr<const Dataset> data;

private:
    const Arguments& m_arguments;
    const Progress& m_progress;
    Output& m_output;
};

OrderedJson textOrNull(const std::string& text)
{
    return text.empty() ? OrderedJson() : OrderedJson(text);
}

OrderedJson probeJson(const Network& network, const Probe& probe)
{
    const ConfusionMatrix& matrix = probe.heldOut.matrix;
    OrderedJson json = {{"path", probe.cut.path},
                        {"accuracy", matrix.accuracy()},
                        {"accuracy_interval", probe.heldOut.accuracyInterval},
                        {"training_accuracy", probe.trainingAccuracy},
                        {"features", probe.features},
                        {"freeze", textOrNull(selectorUpTo(network, probe.cut))}};
    const OrderedJson run = evaluationJson(probe.heldOut);
    for (const char* key : {"labels", "names", "confusion"})
        json[key] = run.at(key);
    return json;
}

OrderedJson costJson(const CutCost& cost)
{
    return {{"trainable_parameters", cost.trainableParameters},
            {"gradient_bytes", cost.gradientBytes},
            {"optimiser_bytes", cost.optimiserBytes},
            {"activation_bytes", cost.activationBytes},
            {"step_seconds", cost.stepSeconds},
            {"step_seconds_scaled", cost.isTimeScaled}};
}

std::string costText(const CutCost& cost, const std::string& title)
{
    return concat(
        std::setw(13), groupedDigits(cost.trainableParameters), std::setw(12),
        bytesText(cost.gradientBytes), std::setw(12), bytesText(cost.optimiserBytes), std::setw(13),
        bytesText(cost.activationBytes), std::setw(10),
        concat(cost.isTimeScaled ? "~" : "", std::fixed, std::setprecision(3), cost.stepSeconds),
        " s  ", title, '\n');
}

std::string probesText(const ProbeStudy& study)
{
    std::string text = "Held out   95% interval  Training  Features  Probe\n";
    for (const Probe& probe : study.probes) {
        const auto [low, high] = probe.heldOut.accuracyInterval;
        text += concat(std::fixed, std::setprecision(1), std::setw(7),
                       100 * probe.heldOut.matrix.accuracy(), '%', std::setw(7), 100 * low, " to ",
                       std::setw(4), 100 * high, std::setw(9), 100 * probe.trainingAccuracy, '%',
                       std::setw(10), probe.features, "  ", probe.cut.title(), '\n');
    }
    return concat(text, "Fitted to ", counted(std::ssize(study.split.training), "sample"),
                  ", with ", groupedDigits(std::ssize(study.split.heldOut)),
                  " held out. Guessing gives ", std::fixed, std::setprecision(1),
                  100 * study.chance, "%.\n");
}

} // namespace

void runProbe(const Arguments& arguments, const Progress& progress, Output& output)
{
    const TuningOptions tuning = tuningOptions(arguments);
    Subject subject(arguments, progress, output);
    const Network& network = subject.network;
    const auto data = withOwnClasses(subject.data, network, arguments.dataOptions, progress);
    const ProbeStudy study = probeLayers(
        network, *data, {arguments.taps, tuning.split, evaluationOptions(arguments)}, progress);
    output.note(data->notes());
    output.note(study.notes);
    output.warn(study.warnings);

    output.json = {{"layers", OrderedJson::array()},
                   {"head", nullptr},
                   {"suggested_freeze", textOrNull(study.suggestion.selector)},
                   {"reason", study.suggestion.reason},
                   {"chance", study.chance},
                   {"classes", study.classes},
                   {"samples", study.split.training.size() + study.split.heldOut.size()},
                   {"held_out", study.split.heldOut},
                   {"device", study.device.name},
                   {"seconds", study.seconds}};
    std::string costs;
    const auto measure = [&](const Cut& cut, const std::string& title) {
        progress.announce("Timing a training step from " + cut.title());
        const CutCost cost = measureCut(network, *data, cut, tuning, progress);
        costs += costText(cost, title);
        return costJson(cost);
    };
    if (arguments.costs)
        output.json["unfrozen_cost"] = measure({"", true}, "nothing");
    for (const Probe& probe : study.probes) {
        OrderedJson json = probeJson(network, probe);
        if (arguments.costs)
            json["cost"] = measure(probe.cut, probe.cut.title());
        if (probe.feedsClassifier)
            output.json["head"] = json;
        if (!probe.cut.isBefore)
            output.json["layers"].push_back(std::move(json));
    }

    output.text = probesText(study);
    if (arguments.costs)
        output.text += concat("\nTraining with ", optimiserName(tuning.optimiser),
                              " on batches of ", tuning.batchSize,
                              ":\n    Trainable   Gradients   Optimiser  "
                              "Activations        Step  Frozen up to\n",
                              costs);
    output.text += concat('\n', study.suggestion.reason, '\n');
    if (study.suggestion.probe)
        output.text += concat("As a selector for --freeze: ", study.suggestion.selector, '\n');
    subject.save([&](const auto& file) { return stepsToInstall(study, file); });
}

void runTrial(const Arguments& arguments, const Progress& progress, Output& output)
{
    const TuningOptions options = tuningOptions(arguments);
    Subject subject(arguments, progress, output);
    const auto showLoss = [&](int64_t step, int64_t steps, double loss) {
        progress.announce(concat("Step ", step, " of ", steps, ", loss ", loss));
    };
    const Tuning tuning = fineTune(subject.network, *subject.data, options,
                                   {progress.stop, {}, progress.onStage}, showLoss);
    output.note(subject.data->notes());
    output.note(tuning.notes);
    output.note(tuning.heldOut.notes);
    output.warn(tuning.warnings);
    output.warn(tuning.heldOut.warnings);

    output.json = evaluationJson(tuning.heldOut);
    output.json["held_out"] = tuning.split.heldOut;
    output.json["training"] = {{"samples", tuning.split.training.size()},
                               {"trainable_parameters", tuning.trainableParameters},
                               {"optimiser", optimiserName(options.optimiser)},
                               {"learning_rate", tuning.options.learningRate},
                               {"head_learning_rate", tuning.options.headRate},
                               {"weight_decay", tuning.options.weightDecay.value_or(0)},
                               {"losses", tuning.losses},
                               {"batches", tuning.batches},
                               {"order", tuning.order},
                               {"cached_steps", tuning.cachedSteps},
                               {"seconds", tuning.seconds}};
    std::ostringstream report;
    if (!tuning.heldOut.perplexity)
        writeReport(tuning.heldOut, ReportFormat::Text, report);
    output.text =
        concat(report.str(), '\n', tuning.summary(), " The loss went from ", std::setprecision(3),
               tuning.losses.front(), " to ", tuning.losses.back(),
               ".\nHeld out: ", tuning.heldOut.summary(), '\n', tuning.heldOut.details(), '\n');
    subject.save([&](const auto& file) { return Recipe{stepToSet(tuning.tensors, file)}; });
}

} // namespace moduscope::cli
