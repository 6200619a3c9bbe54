#include "app/cli/commands.h"
#include "model/handoff/onnx.h"

#include <iomanip>

namespace moduscope::cli {

void addExport(const Network& network, const Provenance& provenance, const Arguments& arguments,
               const Progress& progress, Output& output)
{
    const Exported done = exportAll(provenance.original.value_or(network), network,
                                    {arguments.output, arguments.plan, arguments.trainable,
                                     arguments.folderFormat, arguments.shardSize * 1'000'000},
                                    {}, {progress.stop});
    output.warn(done.result.warnings);
    const ParameterCount count = network.countParameters();
    if (!arguments.output.empty()) {
        output.json.update({{"output", arguments.output.string()},
                            {"format",
                             arguments.folderFormat ? formatName(*arguments.folderFormat)
                                 : isOnnxName(arguments.output) ? "onnx"
                                                                : formatName(done.result.format)},
                            {"outputs_checked", done.result.outputsChecked}});
        output.text += concat("Wrote ", arguments.output.string(), ". ", done.summary, '\n');
    }
    output.json["parameters"] = {{"total", count.total}, {"trainable", count.trainable}};
    if (!arguments.plan.empty()) {
        const std::string weights = done.weights;
        output.json["plan"] = arguments.plan.string();
        output.json["plan_weights"] = weights.empty() ? OrderedJson() : OrderedJson(weights);
        output.text +=
            concat("Wrote the plan ", arguments.plan.string(),
                   weights.empty() ? "" : ", which needs " + weights + " beside it", ".\n");
    }
    if (!arguments.trainable.empty()) {
        output.json["trainable"] = arguments.trainable.string();
        output.text += concat("Wrote ", arguments.trainable.string(), ", which matches ",
                              counted(count.trainable, "trainable parameter"), ".\n");
    }
}

void runExport(const Arguments& arguments, const Progress& progress, Output& output)
{
    if (arguments.output.empty() && arguments.plan.empty() && arguments.trainable.empty())
        fail("export needs --output, --plan or --trainable");
    Provenance provenance;
    const Network network = loadEdited(arguments, progress, output, &provenance);
    addExport(network, provenance, arguments, progress, output);
}

void runMemory(const Arguments& arguments, const Progress& progress, Output& output)
{
    const TrainingSetup setup{
        arguments.batchSize > 0 ? arguments.batchSize : TrainingSetup().batchSize, arguments.length,
        precisionNamed(arguments.precision), arguments.tuning.optimiser};
    const Network network = loadEdited(arguments, progress, output);
    const MemoryEstimate estimate = inContext(arguments.model.string(), [&] {
        return estimateTraining(network, setup, {progress.stop});
    });
    output.json = {
        {"batch_size", setup.batchSize},         {"length", orNull(estimate.length)},
        {"weight_bytes", estimate.weights},      {"gradient_bytes", estimate.gradients},
        {"optimiser_bytes", estimate.optimiser}, {"activation_bytes", orNull(estimate.activations)},
        {"score_bytes", estimate.scores},        {"total_bytes", estimate.total()}};
    for (const auto& [title, bytes] : estimate.parts())
        output.text += concat(std::setw(10), bytesText(bytes), "  ", title, '\n');
    output.text += concat(std::setw(10), bytesText(estimate.total()), "  in all, ",
                          estimate.scope(setup), ".\n");
}

} // namespace moduscope::cli
