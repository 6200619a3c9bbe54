#include "model/formats/pt2/modes.h"

#include "model/formats/pt2/operands.h"
#include "model/graph/traits.h"
#include "model/runtime/run_support.h"

namespace moduscope::pt2 {
namespace {

/// A decomposed graph has an operator of its own for eval mode.
void restoreTrainingFlag(Json& node)
{
    if (Target(node).name != "_native_batch_norm_legit_no_training")
        return;
    constexpr int flagPosition = 5;
    node["target"] = "torch.ops.aten._native_batch_norm_legit.default";
    Json& inputs = node.at("inputs");
    if (std::ssize(inputs) < flagPosition)
        fail("a batch normalisation lacks some of its arguments");
    inputs.insert(inputs.begin() + flagPosition, namedInput("training", {{"as_bool", false}}));
}

/// Says whether a flag was switched on.
bool setFlags(Json& node, bool training)
{
    const Target target(node);
    const auto op = findOperator(target);
    const std::vector<c10::Argument> formals =
        op ? op->schema().arguments() : std::vector<c10::Argument>();
    const auto isGiven = [&](size_t i) {
        const Json* argument = findArgument(node, formals[i].name());
        return argument != nullptr && !argument->contains("as_none");
    };
    bool switchedOn = false;
    for (size_t i = 0; i < formals.size(); ++i) {
        const auto inEval = evalModeValue(op->schema(), i, isGiven);
        if (inEval && inEval->isBool()) {
            const Json flag = {{"as_bool", training}};
            switchedOn =
                training && (!isGiven(i) || *findArgument(node, formals[i].name()) != flag);
            setArgument(node, formals[i].name(), flag);
        } else if (inEval && !training && isGiven(i)) {
            setArgument(node, formals[i].name(), {{"as_float", inEval->toDouble()}});
        }
    }
    return switchedOn;
}

} // namespace

void setModes(Json& graph, const Rewrite& rewrite, const Renames& weights, const Listing& listing)
{
    Renames renames;
    for (Json& node : std::exchange(graph.at("nodes"), Json::array())) {
        renameTensors(node.at("inputs"), renames);
        forEachSubgraph(node, [&](Json& subgraph) { setModes(subgraph, rewrite, {}, listing); });
        const std::string& path = listing.sites[node.value(callKey, 0)].path;
        if (const auto mode = rewrite.modes.find(path);
            mode != rewrite.modes.end() && node.contains(callKey)) {
            // In train mode BatchNorm also counts its batches.
            const auto counter = weights.find(joinPath(path, "num_batches_tracked"));
            const std::string op = Target(node).name;
            const bool hasCounter = counter != weights.end();
            if (!mode->second && hasCounter && op == "add_"
                && inputTensors(node).front() == counter->second) {
                renames[outputTensors(node).front()] = counter->second;
                graph.at("tensor_values").erase(outputTensors(node).front());
                continue;
            }
            if (mode->second)
                restoreTrainingFlag(node);
            if (setFlags(node, mode->second) && hasCounter && hasTrait(op, Trait::BatchNorm)) {
                const Json inputs = {namedInput("self", tensorArgument(counter->second)),
                                     namedInput("other", {{"as_int", 1}})};
                const std::string count =
                    addValue(graph, "add", graph.at("tensor_values").at(counter->second));
                graph["nodes"].push_back(nodeLike(node, "add_", "Tensor", inputs, count));
            }
        }
        graph["nodes"].push_back(std::move(node));
    }
}

} // namespace moduscope::pt2
