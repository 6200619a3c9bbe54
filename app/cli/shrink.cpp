#include "model/compression/shrink.h"

#include "app/cli/commands.h"
#include "app/cli/result_file.h"

namespace moduscope::cli {
namespace {

OrderedJson costJson(const RunningCost& cost)
{
    return {{"bytes", cost.bytes}, {"latency", cost.seconds}};
}

} // namespace

void addRunningCost(const Network& network, const Dataset& data, const RunOptions& run,
                    const Progress& progress, Output& output)
{
    const RunningCost cost =
        measureCosts({std::make_shared<const Network>(network)}, usualSampleOf(data), run, progress)
            .front();
    output.json["cost"] = costJson(cost);
    output.json["cost"]["time_shares"] = cost.shares;
    output.text += concat("Size ", bytesText(cost.bytes), ", latency ", latencyText(cost.seconds),
                          " for one sample.\n");
}

void runShrink(const Arguments& arguments, const Progress& progress, Output& output)
{
    for (const std::filesystem::path& path : {arguments.savedRecipe, arguments.output}) {
        if (!path.empty())
            const ResultFile writable(path, arguments);
    }
    EvaluationOptions options = evaluationOptions(arguments);
    options.cache = std::make_shared<EvaluationCache>(arguments.cacheSize << 20);
    Provenance provenance;
    Network network = loadEdited(arguments, progress, output, &provenance);
    network.requireRunnable();
    if (!arguments.output.empty())
        requireExportName(network, arguments.output);
    const auto data = openData(provenance, arguments, progress, output);
    const Shrinking result =
        shrinkWithin(network, *data, {arguments.budget, arguments.goal, arguments.dataOptions},
                     options, progress);

    output.warn(result.warnings);
    output.json = {{"steps", parseJson(recipeText(result.recipe)).at("steps")},
                   {"budget", result.budget},
                   {"searched", result.searched},
                   {"held_out", result.heldOut},
                   {"lost", result.lost},
                   {"before", costJson(result.before)},
                   {"after", costJson(result.after)},
                   {"classes", OrderedJson::array()}};
    output.json["before"]["accuracy"] = result.comparison.accuracyBefore;
    output.json["after"]["accuracy"] = result.comparison.accuracyAfter;
    for (const RunComparison::ClassChange& one : result.losers)
        output.json["classes"].push_back({{"id", one.id},
                                          {"name", result.comparison.difference.nameOf(one.id)},
                                          {"recall_before", one.before.recall},
                                          {"recall_after", one.after.recall}});
    for (const Step& step : result.recipe) {
        output.text += describe(step) + '\n';
        provenance.recipe.push_back(step);
    }
    output.text += join(result.summary(), "\n") + '\n';
    if (!arguments.savedRecipe.empty()) {
        saveRecipe(provenance.recipe, arguments.savedRecipe);
        output.text += concat("Wrote the recipe ", arguments.savedRecipe.string(), ".\n");
    }
    if (arguments.output.empty())
        return;
    for (const Step& step : result.recipe)
        applyNoted(network, arguments.model.string(), step, progress, output);
    addExport(network, provenance, arguments, progress, output);
}

} // namespace moduscope::cli
