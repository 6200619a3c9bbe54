#include "app/cli/commands.h"
#include "model/eval/report/evaluation_json.h"
#include "model/transforms/recipe.h"

#include <algorithm>

namespace moduscope::cli {
namespace {

std::string changesText(const RunComparison& comparison)
{
    constexpr size_t shown = 10;
    const auto changeOf = [&](size_t i) {
        return comparison.classes[i].after.f1 - comparison.classes[i].before.f1;
    };
    std::vector<size_t> changed;
    for (size_t i = 0; i < comparison.classes.size(); ++i) {
        if (changeOf(i) != 0)
            changed.push_back(i);
    }
    std::ranges::stable_sort(changed, std::greater(),
                             [&](size_t i) { return std::abs(changeOf(i)); });
    changed.resize(std::min(changed.size(), shown));
    std::string text = changed.empty() ? "" : "  The largest changes in F1:\n";
    for (const size_t i : changed) {
        text += concat("    ", changeOf(i) > 0 ? "+" : "", fourDigits(changeOf(i)), " to ",
                       fourDigits(comparison.classes[i].after.f1), "  ",
                       comparison.difference.nameAt(i), '\n');
    }
    return text;
}

/// The passages whose perplexity has risen most.
OrderedJson hurtPassages(const PerplexityChange& change, const Evaluation& run, const Dataset& data)
{
    constexpr size_t shown = 10;
    OrderedJson list = OrderedJson::array();
    for (const auto& [stretch, before, after] :
         std::span(change.hurt).first(std::min(shown, change.hurt.size()))) {
        const Prediction& first = run.predictions[stretch.first];
        list.push_back({{"source", run.task->sourceOf(first, data)},
                        {"text", textOf(stretch, run, data.passageOf(first.sample).value())},
                        {"perplexity_before", before},
                        {"perplexity", after}});
    }
    return list;
}

std::string hurtText(const OrderedJson& passages)
{
    std::string text = passages.empty() ? "" : "  The passages that it hurt most:\n";
    for (const OrderedJson& passage : passages) {
        text += concat("    ", perplexityText(passage.at("perplexity_before")), " → ",
                       perplexityText(passage.at("perplexity")), "  ", jsonText(passage.at("text")),
                       '\n');
    }
    return text;
}

} // namespace

void runCompare(const Arguments& arguments, const Progress& progress, Output& output)
{
    EvaluationOptions options = evaluationOptions(arguments);
    options.cache = std::make_shared<EvaluationCache>(arguments.cacheSize << 20);
    // All variants are made first, since one that fails should not cost the runs before it.
    std::vector<Recipe> recipes;
    std::ranges::transform(arguments.variants, std::back_inserter(recipes), loadRecipe);
    Provenance provenance;
    std::vector<Network> networks = {loadEdited(arguments, progress, output, &provenance)};
    networks.front().requireRunnable();
    for (size_t i = 0; i < recipes.size(); ++i) {
        Network network = networks.front();
        for (size_t step = 0; step < recipes[i].size(); ++step)
            applyNoted(network, concat(arguments.variants[i].string(), ": step ", step + 1),
                       recipes[i][step], progress, output);
        networks.push_back(std::move(network));
    }
    const auto data = openData(provenance, arguments, progress, output);

    const Evaluation first = evaluateWith(networks.front(), *data, options, progress);
    // Every variant starts from the first run, so theirs are of no use to each other.
    options.addsToCache = false;
    options.checksClassOrder = false;
    output.warn(first.warnings);
    output.note(first.notes);
    for (size_t i = 0; i < networks.size(); ++i) {
        const std::string name = (i == 0 ? arguments.model : arguments.variants[i - 1]).string();
        const Evaluation run = i == 0
            ? first
            : inContext(name, [&] { return evaluateWith(networks[i], *data, options, progress); });
        for (const std::string& warning : run.warnings) {
            if (std::ranges::count(first.warnings, warning) == 0)
                output.warnings.push_back(concat(name, ": ", warning));
        }
        const RunComparison comparison = compareRuns(first, run);
        output.text += concat(name, "\n  ", run.summary(), "\n  ", run.details(), '\n');
        const OrderedJson hurt = comparison.perplexity
            ? hurtPassages(*comparison.perplexity, run, *data)
            : OrderedJson();
        if (i > 0)
            output.text += concat("  ", comparison.verdict, '\n',
                                  hurt.is_null() ? changesText(comparison) : hurtText(hurt));
        if (arguments.json) {
            OrderedJson& json = output.json["runs"].emplace_back(evaluationJson(run));
            json["variant"] = i == 0 ? OrderedJson() : OrderedJson(name);
            json.update(comparisonJson(comparison));
            if (!hurt.is_null())
                json["hurt"] = hurt;
            json["warnings"] = run.warnings;
        }
    }
}

} // namespace moduscope::cli
