#include "model/formats/pt2/lowering.h"

#include "model/core/network.h"

#include <ATen/ScalarOps.h>
#include <c10/core/GradMode.h>

namespace moduscope::pt2 {
namespace {

using ir::Stack;
using ir::ValueId;

class Lowering {
public:
    Lowering(const Plan& plan, at::Device device, ir::Graph& graph)
        : m_plan(plan)
        , m_device(device)
        , m_graph(graph)
        , m_values(plan.holdsTensor.size())
    {
    }

    void bind(Slot slot, ValueId value)
    {
        if (slot != noSlot)
            m_values[slot] = value;
    }

    ValueId valueOf(const Operand& operand)
    {
        if (operand.kind == Operand::Kind::Device)
            return m_graph.addConstant(m_device);
        if (operand.kind == Operand::Kind::List) {
            const auto construct = [type = operand.memberType](Stack& stack) {
                c10::impl::GenericList list(type);
                for (c10::IValue& member : stack)
                    list.push_back(std::move(member));
                stack = {list};
            };
            return m_graph.add({.op = "prim::ListConstruct",
                                .kernel = construct,
                                .inputs = valuesOf(operand.members),
                                .mayAlias = true});
        }
        const ValueId value = operand.kind == Operand::Kind::Value
            ? m_values[operand.slot]
            : m_graph.addConstant(operand.constant);
        if (!operand.wantsTensor || m_graph.values[value].isMutable)
            return value;
        const auto wrap = [](Stack& stack) {
            if (stack[0].isScalar())
                stack[0] = at::native::wrapped_scalar_tensor(stack[0].toScalar());
        };
        return m_graph.add({"wrap number", 0, wrap, {value}});
    }

    void add(const Instruction& instruction)
    {
        const ir::Graph::Watcher& watcher = m_graph.watcher;
        for (const Entry& entry : instruction.entries) {
            if (watcher.wants(entry.site))
                watcher.onInput(entry.site, valuesIn(entry.inputs));
        }
        addNode(instruction);
        if (instruction.site && watcher.wants(*instruction.site))
            watcher.onOutput(*instruction.site, valuesIn(instruction.resultSlots()));
        for (const Exit& exit : instruction.exits) {
            if (watcher.wants(exit.call))
                watcher.onOutput(exit.call, valuesIn(exit.outputs));
        }
    }

    std::vector<ValueId> valuesOf(const std::vector<Operand>& operands)
    {
        return c10::fmap(operands, [&](const Operand& operand) { return valueOf(operand); });
    }

private:
    std::vector<ValueId> valuesIn(const std::vector<Slot>& slots) const
    {
        return c10::fmap(slots, [&](Slot slot) { return m_values[slot]; });
    }

    void addNode(const Instruction& instruction)
    {
        ir::Node node;
        if (instruction.kind == Instruction::Kind::Operator) {
            node = ir::callOf(instruction.handle.value(), valuesOf(instruction.arguments));
        } else if (instruction.kind == Instruction::Kind::Symbolic) {
            node = {instruction.name, 0,
                    [function = instruction.function](Stack& stack) { stack = {function(stack)}; },
                    valuesOf(instruction.arguments)};
        } else if (instruction.kind == Instruction::Kind::EnterGradMode) {
            m_gradModes.push_back(instruction.arguments.at(0).constant.toBool());
            return;
        } else if (instruction.kind == Instruction::Kind::LeaveGradMode) {
            m_gradModes.pop_back();
            return;
        } else {
            throw ir::UnsupportedGraph(concat("it has ", instruction.name));
        }
        if (node.op.starts_with("aten::_assert")) {
            m_graph.checks.push_back(std::move(node));
            return;
        }
        // The members of a list may be recorded as results of their own.
        const bool givesList = instruction.handle
            && instruction.handle->schema().returns().size() == 1
            && instruction.handle->schema().returns().front().type()->kind()
                == c10::TypeKind::ListType;
        const std::vector<Operand>& results = instruction.results;
        const bool isGrouped = results.size() == 1 && results.front().kind == Operand::Kind::List;
        if (givesList && isGrouped)
            node.kernel = [call = node.kernel](Stack& stack) {
                call(stack);
                stack = stack.front().toListRef().vec();
            };
        for (const Operand& result : isGrouped ? results.front().members : results) {
            if (result.kind == Operand::Kind::List)
                throw ir::UnsupportedGraph(concat(instruction.name, " gives several lists"));
            node.outputs.push_back(
                m_graph.addValue(result.slot != noSlot && m_plan.holdsTensor[result.slot]));
            bind(result.slot, node.outputs.back());
        }
        if (!m_gradModes.back())
            node.kernel = [call = node.kernel](Stack& stack) {
                const c10::NoGradGuard asInTheModel;
                call(stack);
            };
        m_graph.nodes.push_back(std::move(node));
    }

    const Plan& m_plan;
    at::Device m_device;
    ir::Graph& m_graph;
    /// By slot.
    std::vector<ValueId> m_values;
    std::vector<bool> m_gradModes = {true};
};

ValueId addInput(const InputSpec& spec, size_t index, ir::Graph& graph)
{
    const auto take = [spec, index](Stack& stack) {
        const c10::IValue given = stack[0].toTupleRef().elements()[index];
        stack[0] = !spec.isNumber
            ? given
            : (given.isNone() ? spec.example.torch() : given.toTensor()).item<int64_t>();
    };
    const ValueId value = graph.add({.op = "input",
                                     .variant = index,
                                     .kernel = take,
                                     .inputs = {graph.input},
                                     .mayAlias = true});
    graph.values[value].isMutable = !spec.isNumber;
    return value;
}

} // namespace

void lower(const Archive& archive, const Plan& plan, const Network& network, at::Device device,
           ir::Graph& graph)
{
    Lowering lowering(plan, device, graph);
    std::map<TensorId, ValueId> tensors; // a tied tensor is one value
    for (size_t i = 0; i < plan.sources.size(); ++i) {
        const Plan::Source& source = plan.sources[i];
        const Slot slot = plan.main.parameters[i];
        if (source.kind == Plan::Source::Kind::Input) {
            lowering.bind(slot,
                          addInput(archive.listing.inputs[source.input], source.input, graph));
        } else if (source.kind == Plan::Source::Kind::Constant) {
            lowering.bind(slot, graph.addConstant(archive.constants.at(source.name).torch()));
        } else if (const auto id = network.outline().findTensor(source.name)) {
            if (!tensors.contains(*id))
                tensors[*id] = graph.addConstant(network.tensor(*id).value.torch());
            lowering.bind(slot, tensors[*id]);
        } else {
            lowering.bind(slot, graph.addConstant({}));
        }
    }
    for (const Instruction& instruction : plan.main.instructions)
        lowering.add(instruction);
    graph.outputs = lowering.valuesOf(plan.main.results);
    graph.outputNames = plan.outputNames;
}

} // namespace moduscope::pt2
