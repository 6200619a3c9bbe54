#include "app/cli/commands.h"
#include "model/capture/survey.h"
#include "model/runtime/inputs.h"

#include <iomanip>

namespace moduscope::cli {
namespace {

std::string cell(const OrderedJson& value)
{
    return value.is_number() ? concat(std::setw(12), std::setprecision(3), value.get<double>())
                             : concat(std::setw(12), '-');
}

std::string callName(const std::string& path, size_t call)
{
    return call == 0 ? path : concat(path, '@', call);
}

void addRows(const Survey& result, bool hasGradients, Output& output)
{
    Strings columns = {"mean", "std", "zeros", "seconds"};
    if (hasGradients)
        columns.emplace_back("grad_norm");
    for (const std::string& column : columns)
        output.text += concat(std::setw(12), column);
    output.text += "  node\n";
    output.json["layers"] = OrderedJson::array();
    for (const Survey::Row& row : result.rows) {
        const Statistics& s = row.statistics;
        OrderedJson json = {{"path", row.path},
                            {"call", row.call},
                            {"mean", s.finite ? OrderedJson(s.finite->mean) : OrderedJson()},
                            {"std", s.finite ? OrderedJson(s.finite->deviation) : OrderedJson()},
                            {"zeros", s.zeros},
                            {"nan", s.nans},
                            {"inf", s.infinities},
                            {"seconds", row.seconds}};
        if (hasGradients)
            json["grad_norm"] = orNull(row.gradientNorm);
        for (const std::string& column : columns)
            output.text += cell(json.at(column));
        output.text += concat("  ", callName(row.path, row.call), '\n');
        output.json["layers"].push_back(std::move(json));
    }
}

void addDrift(const Drift& result, Output& output)
{
    output.json["drift"] = OrderedJson::array();
    for (const Drift::Row& row : result.rows)
        output.json["drift"].push_back(
            {{"path", row.path}, {"call", row.call}, {"error", orNull(row.error)}});
    const Drift::Row* first = result.first ? &result.rows[*result.first] : nullptr;
    output.json["first_drift"] = first != nullptr ? OrderedJson(first->path) : OrderedJson();
    output.text += first == nullptr
        ? "No node differs from the unedited model in 32-true.\n"
        : concat("It first differs from the unedited model in 32-true at ",
                 callName(first->path, first->call), ".\n");
}

} // namespace

void runLayers(const Arguments& arguments, const Progress& progress, Output& output)
{
    const RunOptions run = runOptions(arguments);
    Provenance provenance;
    const Network network = loadEdited(arguments, progress, output, &provenance);
    network.requireRunnable();
    const std::optional<ExampleInput> example = exampleInput(network);
    if (arguments.input.empty() && !example)
        fail(arguments.model.string(), " has no example input, so it needs --input");
    const NamedTensors inputs =
        arguments.input.empty() ? example->tensors : readInputFile(network, arguments, output);

    const Survey result = inContext(arguments.model.string(), [&] {
        return survey(network, inputs, run,
                      arguments.gradients ? std::optional(objectiveOf(arguments)) : std::nullopt,
                      progress);
    });
    output.warn(result.warnings);
    addRows(result, arguments.gradients, output);
    for (const Survey::Parameter& parameter : result.parameters)
        output.json["parameters"].push_back({{"name", parameter.name},
                                             {"grad_norm", parameter.gradientNorm},
                                             {"frozen", parameter.isFrozen}});
    output.json["first_non_finite"] =
        result.firstNonFinite ? OrderedJson(result.firstNonFinite->path) : OrderedJson();
    output.json["failure"] = result.failure
        ? OrderedJson{{"path", result.failure->path}, {"message", result.failure->message}}
        : OrderedJson();
    if (result.firstNonFinite)
        output.text += result.firstNonFinite->sentence + '\n';
    if (result.failure)
        output.text += concat("After these, ", result.failure->message, '\n');
    else if (arguments.drift)
        addDrift(drift(provenance.original.value(), {run.device}, network, run, inputs, progress),
                 output);
}

} // namespace moduscope::cli
