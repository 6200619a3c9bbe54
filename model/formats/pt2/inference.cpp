#include "model/formats/pt2/inference.h"

#include "model/base/stop_scope.h"
#include "model/formats/pt2/compiler.h"
#include "model/formats/pt2/nodes.h"
#include "model/runtime/executor.h"

#include <ATen/ops/empty_strided.h>

namespace moduscope::pt2 {
namespace {

void collectValueNames(const Json& part, std::set<std::string>& names)
{
    if (const std::string* name = valueName(part))
        names.insert(*name);
    else if (part.is_structured() && !part.contains("as_graph")) {
        for (const Json& member : part)
            collectValueNames(member, names);
    }
}

c10::IValue standIn(const Json& graph, const std::string& name, at::Device device)
{
    if (const Json& tensors = graph.at("tensor_values"); tensors.contains(name)) {
        const Json& meta = tensors.at(name);
        const auto options = at::device(device).dtype(scalarTypeOf(meta.at("dtype")));
        const Shape shape = recordedShapeOf(meta);
        const Shape strides = recordedShapeOf({{"sizes", meta.at("strides")}});
        const at::Tensor tensor = at::empty_strided(shape, strides, options);
        if (device.is_cpu() && tensor.numel() > 0) // zeros are valid as indices
            std::memset(tensor.data_ptr(), 0, tensor.storage().nbytes());
        return tensor;
    }
    const Json& integers = graph.at("sym_int_values");
    return integers.contains(name) ? recordedSize(integers.at(name)) : 1;
}

} // namespace

std::vector<at::Tensor> inferResults(const Json& graph, const Json& node)
{
    std::set<std::string> arguments;
    collectValueNames(node.at("inputs"), arguments);
    Json fragment = {
        {"nodes", Json::array({node})}, {"inputs", Json::array()}, {"outputs", Json::array()}};
    removeMarks(fragment["nodes"][0]);
    for (const std::string& name : arguments)
        fragment["inputs"].push_back(tensorArgument(name));
    for (const std::string& name : outputTensors(node))
        fragment["outputs"].push_back(tensorArgument(name));
    const auto runOn = [&](at::Device device) {
        const auto standIns = [&] {
            return c10::fmap(arguments,
                             [&](const std::string& name) { return standIn(graph, name, device); });
        };
        const ir::Executor executor(compileFragment(fragment, device), {});
        return c10::fmap(executor.compute({standIns, {.progress = StopScope::progress()}}),
                         [](const c10::IValue& result) { return result.toTensor(); });
    };
    try {
        return runOn(at::kMeta);
    } catch (const Error&) {
        return runOn(at::kCPU); // many kernels for the meta device are written in Python
    }
}

} // namespace moduscope::pt2
