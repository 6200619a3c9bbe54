#include "model/formats/pt2/rewriter.h"

#include "model/formats/pt2/casts.h"
#include "model/formats/pt2/editor.h"
#include "model/formats/pt2/modes.h"
#include "model/formats/pt2/resizing.h"
#include "model/formats/pt2/zeros.h"
#include "model/graph/rewrite_rules.h"

namespace moduscope::pt2 {
namespace {

/// The tensor that a spec of the signature is about; empty for the user's inputs and outputs.
std::string tensorOf(const Json& spec)
{
    const Json& value = untag(spec).value;
    return value.value("parameter_name", value.value("buffer_name", ""));
}

/// Removes the inputs or outputs, with their specs, of the tensors that left.
void removeSpecs(Json& graphModule, const std::string& side, const Rewrite& rewrite)
{
    Json& specs = graphModule.at("signature").at(side + "_specs");
    for (size_t i = specs.size(); i-- > 0;) {
        if (const auto change = rewrite.tensors.find(tensorOf(specs[i]));
            change != rewrite.tensors.end() && change->second.hasLeft()) {
            specs.erase(i);
            graphModule.at("graph").at(side + 's').erase(i);
        }
    }
}

/// Python wants all parameters first and then the buffers, and lists them in this order.
void addTensor(Archive& archive, const std::string& name, const Rewrite::TensorChange& change)
{
    Json& graph = archive.model.at("graph_module").at("graph");
    Json& specs = archive.model.at("graph_module").at("signature").at("input_specs");
    const std::string kind = change.isBuffer ? "buffer" : "parameter";
    size_t position = 0;
    size_t mostShared = 0;
    Json meta = metaOf(change.after.torch());
    for (size_t i = 0; i < specs.size() && !tensorOf(specs[i]).empty(); ++i) {
        const std::string other = tensorOf(specs[i]);
        const std::string_view shared(name.begin(), std::ranges::mismatch(name, other).in1);
        const size_t length = parentPath(shared).size();
        if (change.isBuffer || (specs[i].contains(kind) && length >= mostShared)) {
            mostShared = length;
            position = i + 1;
            meta["device"] = archive.devices.at(other);
        }
    }
    archive.devices[name] = meta.at("device");
    const std::string input = addValue(graph, kind.substr(0, 1) + '_' + name, std::move(meta));
    Json spec = {{"arg", {{"name", input}}}, {kind + "_name", name}};
    if (change.isBuffer)
        spec["persistent"] = true;
    specs.insert(specs.begin() + position, Json{{kind, std::move(spec)}});
    graph.at("inputs").insert(graph.at("inputs").begin() + position, tensorArgument(input));
}

void updateModules(Json& calls, const Rewrite& rewrite)
{
    const auto pathOf = [](const Json& entry) {
        const auto path = entry.at("fqn").get<std::string>();
        return path.substr(0, path.find('@'));
    };
    for (size_t i = calls.size(); i-- > 0;) {
        if (rewrite.removedModules.contains(pathOf(calls[i])))
            calls.erase(i);
    }
    for (const auto& added : rewrite.addedModules)
        calls.push_back({{"fqn", added.first}, {"signature", nullptr}});
}

/// The signature repeats the names of the graph's outputs.
void updateOutputSpecs(Json& graphModule)
{
    Json& specs = graphModule.at("signature").at("output_specs");
    for (size_t i = 0; i < specs.size(); ++i) {
        const Json& output = graphModule.at("graph").at("outputs").at(i);
        Json& argument = specs[i].begin()->at("arg");
        if (output.contains("as_tensor"))
            argument = argument.contains("name") ? output.at("as_tensor") : output;
    }
}

std::set<std::string> constantValues(const Json& graphModule)
{
    std::set<std::string> values;
    for (const Json& spec : listAt(graphModule.at("signature"), "input_specs")) {
        if (spec.contains("tensor_constant"))
            values.insert(spec.at("tensor_constant").at("arg").at("name").get<std::string>());
    }
    return values;
}

} // namespace

void applyRewrite(Archive& archive, const Rewrite& rewrite)
{
    Json& graphModule = archive.model.at("graph_module");
    Json& graph = graphModule.at("graph");
    const Listing& listing = archive.listing;
    for (const auto& [name, change] : rewrite.tensors) {
        if (change.isNew())
            addTensor(archive, name, change);
    }
    const Renames weights = weightValues(graphModule);
    std::set<std::string> dropped;
    std::map<std::string, Shape> resized;
    for (const auto& [name, change] : rewrite.tensors) {
        if (change.hasLeft())
            dropped.insert(weights.at(name));
        else if (change.isResized())
            resized[weights.at(name)] = change.after.shape();
    }

    removeSpecs(graphModule, "output", rewrite);
    replaceSites(graph, rewrite, weights, listing);
    replaceOperands(graph, rewrite);
    replaceWeights(graph, rewrite, weights, listing);
    dropValues(graph, dropped);
    removeSpecs(graphModule, "input", rewrite);
    resizeValues(graph, resized, rewrite, listing);
    if (rewrite.cast)
        castGraph(graph, rewrite, weights, constantValues(graphModule), listing);
    if (!rewrite.modes.empty()) {
        setModes(graph, rewrite, weights, listing);
        // The dialect of decomposed graphs does not let BatchNorm write its statistics.
        archive.model["verifiers"] = Json::array({"TRAINING"});
    }

    updateOutputSpecs(graphModule);
    updateModules(graphModule.at("module_call_graph"), rewrite);
    updateListing(archive.listing, rewrite);
    archive.isRewritten = true;
}

} // namespace moduscope::pt2
