#include "app/cli/commands.h"
#include "model/core/selector.h"
#include "model/core/statistics.h"

#include <iomanip>

namespace moduscope::cli {
namespace {

/// What is to be listed: outline nodes, and indices into the outline's tensor names.
struct Listed {
    std::vector<size_t> nodes;
    std::vector<size_t> tensors;
    ParameterCount parameters;
};

Listed pick(const Network& network, const Arguments& arguments, Output& output)
{
    const Outline& outline = network.outline();
    const Selection selection = inContext(arguments.model.string(), [&] {
        return Selector(arguments.select.value_or("**")).select(network);
    });
    output.warn(selection.warnings);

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

OrderedJson statisticsJson(const Tensor& tensor)
{
    const Statistics statistics = statisticsOf(tensor);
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

OrderedJson asJson(const Network& network, const Listed& listed, bool withStatistics)
{
    OrderedJson modules = OrderedJson::array();
    for (const size_t index : listed.nodes) {
        const Outline::Node& node = network.outline().nodes()[index];
        if (node.module->isWrapper())
            modules.push_back({{"path", node.path}, {"kind", "function"}, {"op", node.module->op}});
        else
            modules.push_back(
                {{"path", node.path}, {"type", node.module->type()}, {"kind", "module"}});
    }
    OrderedJson tensors = OrderedJson::array();
    for (const size_t index : listed.tensors) {
        const Outline::TensorName& name = network.outline().tensorNames()[index];
        const TensorEntry& entry = network.tensor(name.tensor);
        OrderedJson json = {{"name", name.name},
                            {"kind", entry.isParameter() ? "parameter" : "buffer"},
                            {"shape", entry.value.shape()},
                            {"dtype", entry.value.dtype()},
                            {"requires_grad", entry.requiresGrad}};
        if (!entry.isParameter() && isStatistic(name.name))
            json["held"] = entry.held;
        if (withStatistics)
            json.update(statisticsJson(entry.value));
        tensors.push_back(std::move(json));
    }
    return {{"format", formatName(network.origin().format)},
            {"runnable", network.isRunnable()},
            {"parameters",
             {{"total", listed.parameters.total}, {"trainable", listed.parameters.trainable}}},
            {"modules", std::move(modules)},
            {"tensors", std::move(tensors)}};
}

std::string nodeLine(const Network& network, size_t index, bool asTree)
{
    const Outline::Node& node = network.outline().nodes()[index];
    const auto depth = size_t(std::ranges::count(node.path, '.') + 1);
    std::string line =
        asTree ? concat(std::string(2 * depth, ' '), lastComponent(node.path)) : node.path;
    line = concat(index == 0 ? "" : line + ": ", node.module->type(),
                  node.module->isWrapper() ? "()" : "");

    const ParameterCount count = network.countParameters(index);
    if (count.total == 0)
        return line + '\n';
    const char* state = count.trainable == 0 ? "  frozen" : "  partly frozen";
    return concat(std::left, std::setw(56), line, std::right, std::setw(14),
                  groupedDigits(count.total), count.trainable == count.total ? "" : state, '\n');
}

std::string asText(const Network& network, const Listed& listed, const Arguments& arguments)
{
    std::string text;
    for (const size_t node : listed.nodes)
        text += nodeLine(network, node, !arguments.select);
    for (size_t i = 0; (arguments.select || arguments.statistics) && i < listed.tensors.size();
         ++i) {
        const Outline::TensorName& name = network.outline().tensorNames()[listed.tensors[i]];
        const TensorEntry& entry = network.tensor(name.tensor);
        text += concat(i == 0 && !text.empty() ? "\n" : "", name.name, "  ", entry.value.dtype(),
                       shapeText(entry.value.shape()), "  ", stateName(entry),
                       arguments.statistics ? "  " + statisticsOf(entry.value).text() : "", '\n');
    }
    return concat(text, '\n', counted(listed.parameters.total, "parameter"), ", ",
                  groupedDigits(listed.parameters.trainable), " trainable (",
                  formatName(network.origin().format), ")\n");
}

} // namespace

void runInspect(const Arguments& arguments, const Progress& progress, Output& output)
{
    const Network network = loadEdited(arguments, progress, output);
    const Listed listed = pick(network, arguments, output);
    if (arguments.json)
        output.json = asJson(network, listed, arguments.statistics);
    else
        output.text = asText(network, listed, arguments);
}

} // namespace moduscope::cli
