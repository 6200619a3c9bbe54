#include "model/graph/traits.h"
#include "model/runtime/kernels/layers.h"

#include <algorithm>

namespace moduscope::ir {
namespace {

class Fuser {
public:
    Fuser(Graph& graph, const Target& target)
        : m_graph(graph)
        , m_target(target)
        , m_wiring(graph)
        , m_replacements(graph.nodes.size())
    {
    }

    void run()
    {
        for (int i = 0; i < std::ssize(m_graph.nodes); ++i) {
            const Node& node = m_graph.nodes[i];
            if (hasTrait(node.op, Trait::Linear) && areFixed(node, 1))
                fuseLinear(i, node.inputs, false);
            else if (isTransposedLinear(node))
                fuseLinear(i, {node.inputs[1], node.inputs[2], node.inputs[0]}, true);
            else if (const auto settings = convolutionSettings(node))
                fuseConvolution(i, *settings);
        }
        std::vector<Node> nodes = std::exchange(m_graph.nodes, {});
        for (size_t i = 0; i < nodes.size(); ++i) {
            if (auto& replacement = m_replacements[i])
                std::ranges::move(*replacement, std::back_inserter(m_graph.nodes));
            else
                m_graph.nodes.push_back(std::move(nodes[i]));
        }
    }

private:
    bool areFixed(const Node& node, size_t first) const
    {
        return std::all_of(node.inputs.begin() + std::ptrdiff_t(first), node.inputs.end(),
                           [&](ValueId value) { return m_graph.values[value].isFixed; });
    }

    bool isConstant(ValueId value, const c10::IValue& expected) const
    {
        const c10::IValue* constant = m_graph.constantOf(value);
        return constant != nullptr && constant->isScalar()
            && constant->toScalar().toDouble() == expected.toScalar().toDouble();
    }

    /// The length of a list of sizes, or 0 if it is not known.
    size_t lengthOf(ValueId list) const
    {
        if (const c10::IValue* constant = m_graph.constantOf(list))
            return constant->isList() ? constant->toListRef().size() : 0;
        const int maker = m_wiring.maker[list];
        return maker != Wiring::outside && m_graph.nodes[maker].op == "prim::ListConstruct"
            ? m_graph.nodes[maker].inputs.size()
            : 0;
    }

    /// What prepareConvolution() takes, if the node is a convolution of images by fixed weights.
    std::optional<std::vector<ValueId>> convolutionSettings(const Node& node) const
    {
        const std::vector<ValueId>& in = node.inputs;
        const bool isGeneral = node.op == "aten::convolution" || node.op == "aten::_convolution";
        if ((!isGeneral && node.op != "aten::conv2d") || !areFixed(node, 1) || lengthOf(in[4]) != 2
            || (isGeneral && !isConstant(in[6], false)))
            return std::nullopt;
        return std::vector{in[1], in[2], in[3], in[4], in[5], in[isGeneral ? 8 : 6]};
    }

    /// The only reader of a node's result, if the node may as well run in that reader's place.
    std::optional<int> followerOf(int index) const
    {
        const ValueId output = m_graph.nodes[index].outputs.front();
        const std::vector<int>& readers = m_wiring.readers[output];
        if (readers.size() != 1 || readers.front() == Wiring::outside
            || m_replacements[readers.front()] || m_graph.values[output].aliasGroup >= 0)
            return std::nullopt;
        const bool nothingIsWritten =
            std::all_of(m_graph.nodes.begin() + index, m_graph.nodes.begin() + readers.front() + 1,
                        [](const Node& node) { return node.written.empty(); });
        return nothingIsWritten ? std::optional(readers.front()) : std::nullopt;
    }

    /// Puts a node that prepares weights and one that uses them in the place of a node.
    void replace(int index, Node prepare, Node use)
    {
        prepare.outputs = {m_graph.addValue()};
        use.inputs.insert(use.inputs.begin() + 1, prepare.outputs.front());
        use.outputs = m_graph.nodes[index].outputs;
        m_replacements[index] = {std::move(prepare), std::move(use)};
    }

    /// The product that transformers' Conv1D makes, with a bias for each column.
    bool isTransposedLinear(const Node& node) const
    {
        if (node.op != "aten::addmm" || node.inputs.size() != 5)
            return false;
        const c10::IValue* bias = m_graph.constantOf(node.inputs[0]);
        return bias != nullptr && bias->toTensor().dim() == 1 && bias->toTensor().numel() > 1
            && areFixed(node, 2) && isConstant(node.inputs[3], 1) && isConstant(node.inputs[4], 1);
    }

    /// Takes in the node that follows `index` if `absorb` accepts it, and moves on to that.
    template <typename Absorb> void extend(int& index, const Absorb& absorb)
    {
        const std::optional<int> next = followerOf(index);
        if (next && absorb(m_graph.nodes[*next], m_graph.nodes[index].outputs.front()))
            m_replacements[std::exchange(index, *next)].emplace();
    }

    /// Takes in an activation too, and gives the node its kernel.
    void finishLayer(int& index, Node& fused)
    {
        Epilogue epilogue;
        extend(index, [&](const Node& node, ValueId) {
            const std::optional<Epilogue> found = Epilogue::of(m_graph, node);
            epilogue = found.value_or(epilogue);
            return found.has_value();
        });
        fused.variant = combined(epilogue.key(), fused.variant);
        fused.kernel = LayerCall{std::move(epilogue)};
    }

    /// `in` has the input, the weight and the bias.
    void fuseLinear(int index, const std::vector<ValueId>& in, bool hasInputsFirst)
    {
        Node fused{.op = "linear", .inputs = {in[0]}, .path = m_graph.nodes[index].path};
        finishLayer(index, fused);
        replace(index,
                {"prepare linear",
                 Key(hasInputsFirst),
                 prepareLinear(m_target, hasInputsFirst),
                 {in[1], in[2]}},
                std::move(fused));
    }

    void fuseConvolution(int index, std::vector<ValueId> settings)
    {
        Node fused{.op = "convolution",
                   .inputs = {m_graph.nodes[index].inputs.front()},
                   .path = m_graph.nodes[index].path};
        extend(index, [&](const Node& node, ValueId result) {
            const std::vector<ValueId>& in = node.inputs;
            if (in.front() != result || !areFixed(node, 1))
                return false;
            if (node.op == "aten::batch_norm" && isConstant(in[5], false))
                settings.insert(settings.end(), {in[1], in[2], in[3], in[4], in[7]});
            else if (node.op == "aten::_native_batch_norm_legit_no_training"
                     && m_wiring.readers[node.outputs[1]].empty()
                     && m_wiring.readers[node.outputs[2]].empty())
                settings.insert(settings.end(), {in[1], in[2], in[3], in[4], in[6]});
            return settings.size() > 6;
        });
        extend(index, [&](const Node& node, ValueId result) {
            const bool isSum = (node.op == "aten::add" || node.op == "aten::add_")
                && node.variant == keyOf(std::string_view("Tensor"))
                && isConstant(node.inputs[2], 1);
            if (isSum)
                fused.inputs.push_back(node.inputs[node.inputs[0] == result ? 1 : 0]);
            return isSum;
        });
        fused.variant = settings.size() * 4 + fused.inputs.size();
        finishLayer(index, fused);
        replace(index,
                {"prepare convolution", 0, prepareConvolution(m_target), std::move(settings)},
                std::move(fused));
        m_replacements[index]->back().outputs.resize(1);
    }

    Graph& m_graph;
    const Target& m_target;
    const Wiring m_wiring;
    /// By node. Empty for one that has become part of a later one.
    std::vector<std::optional<std::vector<Node>>> m_replacements;
};

} // namespace

void widenSlowProducts(Graph& graph, const Target& target)
{
    for (Node& node : graph.nodes) {
        const bool multiplies = node.op == "aten::linear" || node.op == "aten::addmm"
            || hasTrait(node.op, Trait::MatrixProduct) || hasTrait(node.op, Trait::Attention);
        if (multiplies && target.device.is_cpu() && !target.reduced && !node.autocast)
            node.kernel = inFloat32WhereSlow(node.kernel);
    }
}

void fuseLayers(Graph& graph, const Target& target)
{
    for (Node& node : graph.nodes) {
        if (hasTrait(node.op, Trait::Attention) && !target.reduced)
            node.kernel = runAttention(node.kernel);
        if (hasTrait(node.op, Trait::ReadsLayout))
            throw UnsupportedGraph("it depends on how tensors lie in memory");
    }
    Fuser(graph, target).run();
}

} // namespace moduscope::ir
