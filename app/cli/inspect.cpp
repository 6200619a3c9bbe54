#include "app/cli/commands.h"
#include "app/cli/tree_text.h"
#include "model/capture/capture.h"
#include "model/core/selector.h"
#include "model/core/statistics.h"
#include "model/import/recognition.h"
#include "model/inspect/hyperparameters.h"
#include "model/runtime/inputs.h"

#include <iomanip>

namespace moduscope::cli {
namespace {

/// What is to be listed: outline nodes, and indices into the outline's tensor names.
struct Listed {
    std::vector<size_t> nodes;
    std::vector<size_t> tensors;
    ParameterCount parameters;
    /// One for each of `tensors`, if they were asked for.
    std::vector<Statistics> statistics;
    /// A pass on the example input, if FLOPs were asked for.
    std::optional<Capture> pass;
};

Listed pick(const Network& network, const Selection& selection, const Arguments& arguments)
{
    const Outline& outline = network.outline();

    Listed listed;
    for (size_t node = 0; node < outline.nodes().size(); ++node) {
        if (arguments.reshapes ? selection.named[node] : selection.isShown(network, node))
            listed.nodes.push_back(node);
    }
    std::vector<TensorId> ids;
    for (size_t name = 0; name < outline.tensorNames().size(); ++name) {
        if (selection.tensors[name]) {
            listed.tensors.push_back(name);
            ids.push_back(outline.tensorNames()[name].tensor);
        }
    }
    listed.parameters = network.countParameters(std::move(ids));
    return listed;
}

std::vector<Statistics> gatherStatistics(const Network& network, const Listed& listed,
                                         const Progress& progress)
{
    std::vector<Statistics> statistics;
    for (const size_t index : listed.tensors) {
        const Outline::TensorName& name = network.outline().tensorNames()[index];
        statistics.push_back(inContext(
            name.name, [&] { return statisticsOf(network.tensor(name.tensor).value, progress); }));
    }
    return statistics;
}

Capture runExample(const Network& network, const Progress& progress)
{
    network.requireRunnable();
    return inContext(network.origin().path.string(), [&] {
        const std::optional<ExampleInput> example = exampleInput(network);
        if (!example)
            fail("FLOPs depend on the input, and a scripted model records none");
        return capture(network, example->tensors, {.allShapes = true, .costs = true}, progress);
    });
}

OrderedJson moduleJson(const Network& network, const Outline::Node& node, bool withDetails)
{
    const Module& module = *node.module;
    OrderedJson json = module.isWrapper()
        ? OrderedJson{{"path", node.path}, {"kind", "function"}, {"op", module.op}}
        : OrderedJson{{"path", node.path}, {"type", module.type()}, {"kind", "module"}};
    if (!withDetails)
        return json;
    json["class"] = module.qualifiedType;
    json["hyperparameters"] = hyperparametersOf(network, module);
    json["source"] = sourceOf(network, node.path);
    return json;
}

OrderedJson costJson(const Capture& pass, const std::string& path)
{
    const Cost cost = pass.costOf(path);
    const auto calls = pass.calls.find(path);
    return {{"input_shapes", cost.inputShapes},
            {"output_shapes",
             calls == pass.calls.end() ? std::vector<Shape>() : calls->second.front().shapes},
            {"flops", cost.flops},
            {"uncounted", cost.uncounted}};
}

OrderedJson statisticsJson(const Statistics& statistics)
{
    const auto moment = [&](double Statistics::Moments::*member) {
        return statistics.finite ? OrderedJson(*statistics.finite.*member) : OrderedJson();
    };
    return {{"min", moment(&Statistics::Moments::min)},
            {"max", moment(&Statistics::Moments::max)},
            {"mean", moment(&Statistics::Moments::mean)},
            {"std", moment(&Statistics::Moments::deviation)},
            {"zeros", statistics.zeros},
            {"nan", statistics.nans},
            {"inf", statistics.infinities}};
}

OrderedJson asJson(const Network& network, const Listed& listed, bool withDetails)
{
    OrderedJson modules = OrderedJson::array();
    for (const size_t index : listed.nodes) {
        const Outline::Node& node = network.outline().nodes()[index];
        modules.push_back(moduleJson(network, node, withDetails));
        if (listed.pass)
            modules.back().update(costJson(*listed.pass, node.path));
    }
    OrderedJson tensors = OrderedJson::array();
    for (const size_t index : listed.tensors) {
        const Outline::TensorName& name = network.outline().tensorNames()[index];
        const TensorEntry& entry = network.tensor(name.tensor);
        OrderedJson json = {
            {"name", name.name},
            {"kind", entry.isParameter() ? "parameter" : "buffer"},
            {"shape", entry.value.shape()},
            {"dtype", entry.value.dtype()},
            {"requires_grad", entry.isRecorded ? OrderedJson(entry.requiresGrad) : OrderedJson()}};
        if (!entry.isParameter() && isStatistic(name.name))
            json["held"] = entry.held;
        if (!listed.statistics.empty())
            json.update(statisticsJson(listed.statistics[tensors.size()]));
        tensors.push_back(std::move(json));
    }
    return {{"format", formatName(network.origin().format)},
            {"runnable", network.isRunnable()},
            {"parameters",
             {{"total", listed.parameters.total}, {"trainable", listed.parameters.trainable}}},
            {"modules", std::move(modules)},
            {"tensors", std::move(tensors)}};
}

std::string totalsText(const Network& network, const Listed& listed)
{
    std::string text = concat(counted(listed.parameters.total, "parameter"), ", ",
                              groupedDigits(listed.parameters.trainable), " trainable",
                              network.hasUnrecordedFlags()
                                  ? " as far as is known: the file does not record requires_grad"
                                  : "",
                              " (", formatName(network.origin().format), ")\n");
    if (listed.pass) {
        const Cost cost = listed.pass->costOf({});
        text += concat(groupedDigits(cost.flops), " FLOPs on ", shapesText(cost.inputShapes),
                       cost.uncounted.empty() ? ""
                                              : "; not counted: "
                               + join({cost.uncounted.begin(), cost.uncounted.end()}),
                       '\n');
    }
    return text;
}

std::string asText(const Network& network, const Listed& listed, const Arguments& arguments)
{
    const NodeRemark remark = [&](size_t node) {
        const int64_t flops =
            listed.pass ? listed.pass->costOf(network.outline().nodes()[node].path).flops : 0;
        return flops == 0 ? "" : concat(std::setw(16), groupedDigits(flops), " FLOPs");
    };
    std::string text = (arguments.select ? listText : treeText)(network, listed.nodes, remark);
    for (size_t i = 0; (arguments.select || arguments.statistics) && i < listed.tensors.size();
         ++i) {
        const Outline::TensorName& name = network.outline().tensorNames()[listed.tensors[i]];
        const TensorEntry& entry = network.tensor(name.tensor);
        text += concat(i == 0 && !text.empty() ? "\n" : "", name.name, "  ", entry.value.dtype(),
                       shapeText(entry.value.shape()), "  ", stateName(entry),
                       arguments.statistics ? "  " + listed.statistics[i].text() : "", '\n');
    }
    return text + '\n' + totalsText(network, listed);
}

void addArchitecture(const Network& network, Output& output)
{
    const Recognition found = recognise(unbound(network));
    const auto& binding = network.origin().binding;
    const std::string spec = binding ? binding->spec : found.spec();
    const bool isAmongThem = spec.empty() || std::ranges::count(found.candidates, spec) > 0;
    output.json["architecture"] = {{"spec", spec.empty() ? OrderedJson() : OrderedJson(spec)},
                                   {"candidates", isAmongThem ? found.candidates : Strings{spec}}};
    if (!spec.empty() || !found.candidates.empty())
        output.text +=
            concat("Architecture: ", spec.empty() ? join(found.candidates, " or ") : spec, '\n');
}

} // namespace

void runInspect(const Arguments& arguments, const Progress& progress, Output& output)
{
    const Network network = loadEdited(arguments, progress, output);
    const Selection selection = inContext(arguments.model.string(), [&] {
        return Selector(arguments.select.value_or("**")).select(network);
    });
    output.warn(selection.warnings);
    Listed listed = pick(network, selection, arguments);
    if (arguments.statistics)
        listed.statistics =
            network.origin().reading([&] { return gatherStatistics(network, listed, progress); });
    if (arguments.costs)
        listed.pass = runExample(network, progress);

    if (arguments.json)
        output.json = asJson(network, listed, arguments.details);
    else
        output.text = asText(network, listed, arguments);
    addArchitecture(network, output);
    addContents(network, output);
    if (arguments.health)
        addHealth(network, selection, progress, output);
    if (!arguments.other.empty())
        addComparison(network, selection, arguments, progress, output);
}

} // namespace moduscope::cli
