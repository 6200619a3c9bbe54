#include "model/formats/pt2/nodes.h"

#include <algorithm>

namespace moduscope::pt2 {
namespace {

Json symbolicIntegers(at::IntArrayRef values)
{
    Json list = Json::array();
    for (const int64_t value : values)
        list.push_back({{"as_int", value}});
    return list;
}

} // namespace

bool computes(const Json& node)
{
    return !outputTensors(node).empty();
}

std::map<std::string, size_t> lastReads(const Json& graph)
{
    std::map<std::string, size_t> reads;
    const Json& nodes = listAt(graph, "nodes");
    for (size_t i = 0; i < nodes.size(); ++i) {
        for (const std::string& name : computes(nodes[i]) ? inputTensors(nodes[i]) : Strings())
            reads[name] = i;
    }
    for (const std::string& name : outputTensors(graph))
        reads[name] = nodes.size();
    return reads;
}

void removeMarks(Json& node)
{
    for (const char* key : {siteKey, callKey, partKey})
        node.erase(key);
    forEachSubgraph(node,
                    [](Json& graph) { std::ranges::for_each(graph.at("nodes"), removeMarks); });
}

Json tensorArgument(const std::string& name)
{
    return {{"as_tensor", {{"name", name}}}};
}

Json namedInput(const std::string& name, Json argument, bool byKeyword)
{
    constexpr int positional = 1;
    constexpr int keyword = 2;
    return {
        {"name", name}, {"arg", std::move(argument)}, {"kind", byKeyword ? keyword : positional}};
}

Json* findArgument(Json& node, std::string_view name)
{
    for (Json& input : node.at("inputs")) {
        if (input.value("name", "") == name)
            return &input.at("arg");
    }
    return nullptr;
}

void setArgument(Json& node, const std::string& name, Json argument)
{
    if (Json* given = findArgument(node, name))
        *given = std::move(argument);
    else
        node.at("inputs").push_back(namedInput(name, std::move(argument), /*byKeyword=*/true));
}

Json metaOf(const at::Tensor& tensor)
{
    constexpr int strided = 7;
    return {
        {"dtype", codeOf(tensor.scalar_type())},
        {"sizes", symbolicIntegers(tensor.sizes())},
        {"requires_grad", false},
        {"device", {{"type", "cpu"}, {"index", nullptr}}},
        {"strides", symbolicIntegers(tensor.strides())},
        {"storage_offset", {{"as_int", tensor.storage_offset()}}},
        {"layout", strided},
    };
}

Shape recordedShapeOf(const Json& meta)
{
    Shape shape;
    std::ranges::transform(listAt(meta, "sizes"), std::back_inserter(shape), recordedSize);
    return shape;
}

void renameTensors(Json& part, const Renames& renames)
{
    if (!part.is_structured() || renames.empty() || part.contains("as_graph"))
        return;
    if (part.size() == 1 && part.contains("name")) {
        if (const auto found = renames.find(part.at("name").get<std::string>());
            found != renames.end())
            part["name"] = found->second;
        return;
    }
    for (Json& member : part)
        renameTensors(member, renames);
}

std::string addValue(Json& graph, const std::string& hint, Json meta)
{
    // Python makes variables of these names.
    std::string stem = lowercase(hint);
    std::ranges::replace_if(
        stem, [](unsigned char letter) { return letter > 127 || std::isalnum(letter) == 0; }, '_');
    Json& values = graph.at("tensor_values");
    for (size_t number = values.size();; ++number) {
        if (std::string name = concat(stem, "_edit_", number); !values.contains(name)) {
            values[name] = std::move(meta);
            return name;
        }
    }
}

Json nodeLike(const Json& model, const std::string& op, const std::string& overload, Json inputs,
              const std::string& result)
{
    Json node = {
        {"target", concat("torch.ops.aten.", op, '.', overload.empty() ? "default" : overload)},
        {"inputs", std::move(inputs)},
        {"outputs", Json::array({tensorArgument(result)})},
        {"metadata", model.at("metadata")},
        {"is_hop_single_tensor_return", nullptr},
        {callKey, model.value(callKey, 0)},
    };
    if (model.contains("name"))
        node["name"] = result;
    node["metadata"]["torch_fn"] = concat(result, ";OpOverload.", op);
    return node;
}

void attributeTo(Json& node, SiteId call, const Listing& listing, const std::string& newClass)
{
    node[callKey] = call;
    const Site& site = listing.sites[call];
    std::vector<Frame> frames = moduleStack(node);
    auto frame = std::ranges::find(frames, site.path, &Frame::path);
    if (frame == frames.end()) // as within a slice of a container
        frame = std::ranges::find(frames, site.qualifiedType, &Frame::qualifiedType);
    if (frame == frames.end())
        return;
    if (!newClass.empty())
        frame->qualifiedType = newClass;
    frames.erase(frame + 1, frames.end());
    setModuleStack(node, frames);
}

Renames weightValues(const Json& graphModule)
{
    Renames values;
    for (const Json& spec : listAt(graphModule.at("signature"), "input_specs")) {
        if (const auto [kind, value] = untag(spec); kind == "parameter" || kind == "buffer")
            values[value.at(kind + "_name").get<std::string>()] = value.at("arg").at("name");
    }
    return values;
}

std::multimap<std::string, std::string> passedTensors(const Json& node)
{
    std::multimap<std::string, std::string> passed;
    if (!Target(node).isTransparent())
        return passed;
    const Strings outer = inputTensors(node);
    forEachSubgraph(node, [&](const Json& graph) {
        Strings inner;
        for (const Json& input : listAt(graph, "inputs"))
            std::ranges::move(tensorNames(input), std::back_inserter(inner));
        for (size_t i = 0; i < inner.size() && inner.size() == outer.size(); ++i)
            passed.emplace(outer[i], inner[i]);
    });
    return passed;
}

} // namespace moduscope::pt2
