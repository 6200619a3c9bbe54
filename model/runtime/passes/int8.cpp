#include "model/graph/traits.h"
#include "model/runtime/kernels/layers.h"
#include "model/runtime/passes/passes.h"

#include <map>

namespace moduscope::ir {
namespace {

constexpr const char* bytesOp = "to bytes";

bool isInt8Layer(const Node& node)
{
    return node.op.starts_with("int8 ");
}

class Int8Fuser {
public:
    explicit Int8Fuser(Graph& graph)
        : m_graph(graph)
        , m_old(graph.nodes)
        , m_makers(Wiring(graph).maker)
    {
    }

    /// Says whether it has changed a layer.
    bool run()
    {
        m_graph.nodes.clear();
        for (Node node : m_old) {
            // fuseLayers() puts each layer right after the node that prepares it.
            if (node.op == "convolution" || node.op == "linear")
                convert(node);
            m_graph.nodes.push_back(std::move(node));
        }
        return std::ranges::any_of(m_graph.nodes, isInt8Layer);
    }

private:
    const Node* makerOf(ValueId value) const
    {
        return m_makers[value] == Wiring::outside ? nullptr : &m_old[m_makers[value]];
    }

    /// Undefined unless it is a constant tensor of that type.
    at::Tensor constantIn(ValueId value, at::ScalarType type) const
    {
        const c10::IValue* constant = m_graph.constantOf(value);
        return constant != nullptr && constant->isTensor()
                && constant->toTensor().scalar_type() == type
            ? constant->toTensor()
            : at::Tensor();
    }

    /// Null unless the value has been rounded to steps from 0 to 255.
    const Node* roundingOf(ValueId value) const
    {
        const Node* maker = makerOf(value);
        const auto is = [&](size_t place, int64_t number) {
            const c10::IValue* constant = m_graph.constantOf(maker->inputs[place]);
            return constant != nullptr && constant->isInt() && constant->toInt() == number;
        };
        return maker != nullptr && hasTrait(maker->op, Trait::Rounds) && is(3, 0)
                && is(4, UINT8_MAX) && maker->variant == keyOf(std::string_view())
                && m_graph.values[value].aliasGroup < 0
                && m_graph.values[maker->inputs[0]].aliasGroup < 0
            ? maker
            : nullptr;
    }

    /// Equal roundings, as of the two branches of a residual block, share their bytes.
    ValueId bytesFor(ValueId rounded)
    {
        const Node& rounding = *roundingOf(rounded);
        const auto [known, isNew] = m_bytes.try_emplace(m_graph.values[rounded].key);
        if (isNew)
            known->second =
                m_graph.add({.op = bytesOp,
                             .kernel = toBytes,
                             .inputs = {rounding.inputs.begin(), rounding.inputs.begin() + 3},
                             .path = rounding.path});
        return known->second;
    }

    void convert(Node& layer)
    {
        Node& prepare = m_graph.nodes.back();
        const Node* product = makerOf(prepare.inputs.front());
        if (product == nullptr || product->op != "aten::mul")
            return;
        const at::Tensor integers = constantIn(product->inputs[0], at::kChar);
        const at::Tensor scales = constantIn(product->inputs[1], at::kFloat);
        const bool hasInputsFirst = prepare.variant == 1;
        const int64_t axis = hasInputsFirst ? 1 : 0;
        if (!integers.defined() || !scales.defined() || integers.numel() == 0 || integers.dim() < 2
            || scales.dim() != integers.dim() || scales.size(axis) != integers.size(axis)
            || scales.numel() != scales.size(axis))
            return;
        const bool takesBytes = roundingOf(layer.inputs[0]) != nullptr
            && integers.max().item<int64_t>() <= largestPairedWeight
            && integers.min().item<int64_t>() >= -largestPairedWeight;
        if (!takesBytes && layer.op != "linear")
            return;

        prepare.kernel = layer.op == "linear" ? prepareInt8Linear(hasInputsFirst, takesBytes)
                                              : prepareInt8Convolution;
        prepare.op = concat(takesBytes ? "prepare int8 " : "prepare narrow ", layer.op);
        prepare.inputs.front() = product->inputs[1];
        prepare.inputs.insert(prepare.inputs.begin(), product->inputs[0]);
        layer.op = (takesBytes ? "int8 " : "narrow ") + layer.op;
        if (!takesBytes)
            return;
        layer.inputs[0] = bytesFor(layer.inputs[0]);
        if (layer.inputs.size() == 2)
            layer.inputs.push_back(m_graph.addConstant({}));
        else if (roundingOf(layer.inputs[2]) != nullptr)
            layer.inputs[2] = bytesFor(layer.inputs[2]);
    }

    Graph& m_graph;
    const std::vector<Node> m_old;
    const std::vector<int> m_makers;
    std::map<Key, ValueId> m_bytes;
};

/// Lets a layer write bytes itself where nothing else reads its result.
void joinRoundings(Graph& graph)
{
    const Wiring all(graph);
    std::erase_if(graph.nodes, [&](const Node& node) {
        return hasTrait(node.op, Trait::Rounds) && all.readers[node.outputs.front()].empty();
    });
    const Wiring wiring(graph);
    for (Node& node : graph.nodes) {
        if (!isInt8Layer(node))
            continue;
        const std::vector<int>& readers = wiring.readers[node.outputs.front()];
        if (readers.size() != 1 || readers[0] == Wiring::outside
            || graph.nodes[readers[0]].op != bytesOp)
            continue;
        Node& rounding = graph.nodes[readers[0]];
        node.inputs.insert(node.inputs.end(), rounding.inputs.begin() + 1, rounding.inputs.end());
        node.outputs = std::exchange(rounding.outputs, {});
    }
    std::erase_if(graph.nodes,
                  [](const Node& node) { return node.op == bytesOp && node.outputs.empty(); });
}

} // namespace

void useInt8Kernels(Graph& graph, const Target& target)
{
    const bool hasBytes = std::ranges::any_of(graph.values, [](const Value& value) {
        return value.constant && value.constant->isTensor() && value.constant->toTensor().defined()
            && value.constant->toTensor().scalar_type() == at::kChar;
    });
    if (hasBytes && target.device.is_cpu() && !target.reduced && hasInt8Kernels()
        && Int8Fuser(graph).run())
        joinRoundings(graph);
}

} // namespace moduscope::ir
