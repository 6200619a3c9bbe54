#include "app/cli/commands.h"
#include "app/cli/result_file.h"
#include "model/capture/capture.h"
#include "model/diagnosis/suspects.h"
#include "model/diagnosis/tsne.h"
#include "model/eval/imported/prediction_files.h"
#include "model/eval/report/result_files.h"

#include <iomanip>

namespace moduscope::cli {
namespace {

Evaluation evaluateNoted(const Network& network, const Dataset& data,
                         const EvaluationOptions& options, const Progress& progress, Output& output)
{
    Evaluation run = evaluateWith(network, data, options, progress);
    output.note(run.notes);
    output.warn(run.warnings);
    return run;
}

/// `data` is null for predictions that were made elsewhere.
void addSuspects(const Evaluation& run, const Dataset* data, const std::vector<Suspect>& suspects,
                 Output& output)
{
    output.json["samples"] = run.count();
    output.json["suspects"] = OrderedJson::array();
    for (const auto& [prediction, suggested, score] : suspects) {
        const Prediction& one = run.predictions[prediction];
        const std::string source = sourceOf(run, prediction, data);
        output.json["suspects"].push_back({{"index", one.sample},
                                           {"source", source},
                                           {"given", one.truth},
                                           {"suggested", suggested},
                                           {"score", score}});
        output.text +=
            concat(std::fixed, std::setprecision(1), std::setw(5), 100 * score, "%  ", source, ": ",
                   run.matrix.nameOf(one.truth), " → ", run.matrix.nameOf(suggested), '\n');
    }
    output.text +=
        concat(groupedDigits(std::ssize(suspects)), " of ", counted(run.count(), "label"),
               suspects.size() == 1 ? " is" : " are", " more likely wrong than right.\n");
}

Cut cutNamed(const Network& network, const Strings& taps, Output& output)
{
    const Strings paths = taps.empty() ? Strings() : resolveTaps(network, taps, output.warnings);
    if (paths.size() > 1)
        fail("a map is of one place, but --tap names ", paths.size(), ": ", abridged(paths));
    return paths.empty() ? cutToEmbed(network, {}) : Cut{paths.front()};
}

} // namespace

void addSlices(const std::vector<Slice>& slices, Output& output)
{
    output.text += "\n  Samples  Accuracy      95% interval\n";
    for (const Slice& slice : slices) {
        output.json["slices"].push_back(
            {{"column", slice.column},
             {"value", slice.value},
             {"samples", slice.samples.size()},
             {"accuracy", slice.accuracy},
             {"interval", {slice.interval.first, slice.interval.second}},
             {"p_value", slice.pValue},
             {"worse", slice.isWorse}});
        const Strings cells = cellsOf(slice);
        output.text +=
            concat(std::setw(9), cells[1], std::setw(10), cells[2], std::setw(18), cells[3], "  ",
                   cells[0], slice.isWorse ? " (worse than chance would explain)\n" : "\n");
    }
}

void runMistakes(const Arguments& arguments, const Progress& progress, Output& output)
{
    if (!arguments.input.empty()) {
        const Evaluation run =
            readPredictions({arguments.model, arguments.input, arguments.dataOptions.labels,
                             arguments.dataOptions.labelMap, arguments.scores.kind},
                            {progress.stop});
        output.warn(run.warnings);
        addSuspects(run, nullptr, findSuspects(run, nullptr, {}, progress), output);
        return;
    }
    if (arguments.data.empty())
        fail("give a model and --data, or an .npy file of labels and one of scores");
    Provenance provenance;
    const Network network = loadEdited(arguments, progress, output, &provenance);
    const auto data = openData(provenance, arguments, progress, output);
    EvaluationOptions options = evaluationOptions(arguments);
    options.keepsScores = true;
    options.includesTrainedOn = true;
    const Evaluation run = evaluateNoted(network, *data, options, progress, output);
    std::optional<Embedding> embedding;
    try {
        if (obstacleToSuspects(run).empty())
            embedding = embed(network, *data, cutToEmbed(network, {}), options, progress);
    } catch (const Error& error) {
        output.warnings.push_back(
            concat("Only the scores count, and not the neighbours: ", error.what()));
    }
    const std::set<int64_t> settled = settledSamples(provenance.decisions, *data, progress);
    addSuspects(run, data.get(),
                findSuspects(run, embedding ? &*embedding : nullptr, settled, progress), output);
}

void runEmbed(const Arguments& arguments, const Progress& progress, Output& output)
{
    ResultFile file(arguments.output, arguments);
    Provenance provenance;
    const Network network = loadEdited(arguments, progress, output, &provenance);
    network.requireRunnable();
    const Cut cut = cutNamed(network, arguments.taps, output);
    const auto data = openData(provenance, arguments, progress, output);
    EvaluationOptions options = evaluationOptions(arguments);
    options.includesTrainedOn = true;
    // A model without a classifier gives features, and no classes.
    std::map<int64_t, int64_t> predicted;
    const bool classifies = !data->labels().empty() && cutToEmbed(network, {}).isBefore;
    if (classifies) {
        for (const Prediction& one :
             evaluateNoted(network, *data, options, progress, output).predictions)
            predicted[one.sample] = one.predicted;
    }
    const Embedding embedding = embed(network, *data, cut, options, progress);
    if (!classifies)
        output.warn(embedding.warnings);
    const MapPoints points = mapOf(embedding, progress);
    file.write([&](std::ostream& stream) {
        stream << "index,x,y,true,predicted\n";
        for (size_t row = 0; const int64_t sample : embedding.samples) {
            const auto [x, y] = points[row++];
            stream << concat(sample, ',', x, ',', y, ',',
                             data->labels().empty() ? "" : concat(data->labels()[sample]), ',',
                             predicted.contains(sample) ? concat(predicted[sample]) : "", '\n');
        }
    });
    output.json = {{"output", arguments.output.string()},
                   {"samples", points.size()},
                   {"at", cut.title()},
                   {"device", embedding.device.name},
                   {"features", embedding.features.shape().back()}};
    output.text = concat("Mapped ", counted(std::ssize(points), "sample"), " at ", cut.title(),
                         " into ", arguments.output.string(), ".\n");
}

} // namespace moduscope::cli
