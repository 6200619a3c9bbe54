#include "model/formats/pt2/interpreter.h"

#include "model/runtime/run_support.h"

#include <ATen/ScalarOps.h>
#include <ATen/ops/stack.h>

#include <list>

namespace moduscope::pt2 {
namespace {

using c10::IValue;
using Values = std::vector<IValue>;

Values joined(Values first, const Values& second)
{
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

Values membersOf(const IValue& list)
{
    return list.toListRef().vec();
}

bool isTrue(const IValue& value)
{
    return value.isTensor() ? value.toTensor().is_nonzero() : value.toScalar().toBool();
}

/// The values of one run. Each is dropped after its last use.
class Interpreter {
public:
    Interpreter(const Plan& plan, const RunContext& context)
        : m_context(context)
        , m_values(plan.holdsTensor.size())
    {
    }

    ~Interpreter()
    {
        while (!m_autocast.empty()) // innermost first, which a list does not promise
            m_autocast.pop_back();
        c10::GradMode::set_enabled(m_gradModes.front());
    }

    Interpreter(const Interpreter&) = delete;
    Interpreter& operator=(const Interpreter&) = delete;

    Values runBlock(const Block& block, Values arguments)
    {
        if (arguments.size() != block.parameters.size())
            fail("a subgraph got ", arguments.size(), " values for ", block.parameters.size());
        for (size_t i = 0; i < arguments.size(); ++i) {
            if (block.parameters[i] != noSlot)
                m_values[block.parameters[i]] = std::move(arguments[i]);
        }
        for (const Instruction& instruction : block.instructions) {
            m_context.observer.progress.throwIfCancelled();
            for (const Entry& entry : instruction.entries) {
                if (m_context.observer.onInput && m_context.taps[entry.site])
                    reportInput(m_context.observer, entry.site, valuesIn(entry.inputs));
            }
            execute(instruction);
            notify(instruction);
            for (const Slot slot : instruction.released)
                m_values[slot] = IValue();
        }
        return fetch(block.results);
    }

private:
    IValue fetch(const Operand& operand) const
    {
        if (operand.kind == Operand::Kind::Device)
            return m_context.device;
        if (operand.kind == Operand::Kind::List) {
            c10::impl::GenericList list(operand.memberType);
            for (const Operand& member : operand.members)
                list.push_back(fetch(member));
            return list;
        }
        const IValue& value =
            operand.kind == Operand::Kind::Value ? m_values[operand.slot] : operand.constant;
        if (operand.wantsTensor && value.isScalar())
            return at::native::wrapped_scalar_tensor(value.toScalar());
        return value;
    }

    Values fetch(const std::vector<Operand>& operands) const
    {
        Values values;
        values.reserve(operands.size());
        for (const Operand& operand : operands)
            values.push_back(fetch(operand));
        return values;
    }

    void store(const std::vector<Operand>& targets, const Values& values)
    {
        for (size_t i = 0; i < targets.size(); ++i) {
            if (targets[i].kind == Operand::Kind::Value)
                m_values[targets[i].slot] = values.at(i);
            else if (targets[i].kind == Operand::Kind::List)
                store(targets[i].members, values.at(i).isList() ? membersOf(values[i]) : values);
        }
    }

    void execute(const Instruction& instruction)
    {
        try {
            store(instruction.results, compute(instruction, fetch(instruction.arguments)));
        } catch (const Cancelled&) {
            throw;
        } catch (const std::exception& exception) {
            if (!instruction.blocks.empty() && dynamic_cast<const Error*>(&exception) != nullptr)
                throw; // a node inside has been named already
            failAt(instruction.site.value_or(instruction.call.value_or(0)),
                   m_context.listing.sites[instruction.call.value_or(0)].path, instruction.name,
                   fetch(instruction.arguments), exception);
        }
    }

    Values compute(const Instruction& instruction, Values x)
    {
        const std::vector<Block>& blocks = instruction.blocks;
        switch (instruction.kind) {
        case Instruction::Kind::Operator:
            checkRecurrentSizes(instruction.name, x);
            instruction.handle.value().callBoxed(x);
            return x;
        case Instruction::Kind::Symbolic:
            return {instruction.function(x)};
        case Instruction::Kind::EnterAutocast:
            m_autocast.emplace_back(m_context.device.is_meta() ? at::kCPU : m_context.device.type(),
                                    x.at(1).toOptional<at::ScalarType>(), x.at(2).toBool());
            return {};
        case Instruction::Kind::LeaveAutocast:
            m_autocast.pop_back();
            return {};
        case Instruction::Kind::EnterGradMode:
            m_gradModes.push_back(m_gradModes.front() && x.at(0).toBool());
            c10::GradMode::set_enabled(m_gradModes.back());
            return {};
        case Instruction::Kind::LeaveGradMode:
            m_gradModes.pop_back();
            c10::GradMode::set_enabled(m_gradModes.back());
            return {};
        case Instruction::Kind::Cond:
            return runBlock(blocks[isTrue(x[0]) ? 0 : 1], membersOf(x[1]));
        case Instruction::Kind::WhileLoop:
            return whileLoop(blocks[0], blocks[1], membersOf(x[0]), membersOf(x[1]));
        case Instruction::Kind::Map:
            return scan(blocks[0], {}, membersOf(x[0]), membersOf(x[1]));
        case Instruction::Kind::Scan:
            return scan(blocks[0], membersOf(x[0]), membersOf(x[1]), membersOf(x[2]));
        }
        return {};
    }

    Values whileLoop(const Block& condition, const Block& body, Values carried, const Values& rest)
    {
        while (isTrue(runBlock(condition, joined(carried, rest)).at(0))) {
            m_context.observer.progress.throwIfCancelled();
            carried = runBlock(body, joined(carried, rest));
        }
        return carried;
    }

    /// Runs `body` along axis 0 of `scanned`. Its first results are carried, the others stacked.
    Values scan(const Block& body, Values carried, const Values& scanned, const Values& rest)
    {
        std::vector<std::vector<at::Tensor>> columns;
        for (int64_t step = 0; step < scanned.at(0).toTensor().size(0); ++step) {
            m_context.observer.progress.throwIfCancelled();
            Values arguments = carried;
            for (const IValue& value : scanned)
                arguments.emplace_back(value.toTensor().select(0, step));
            const Values results = runBlock(body, joined(std::move(arguments), rest));
            for (size_t i = 0; i < carried.size(); ++i)
                carried[i] = results.at(i);
            columns.resize(results.size() - carried.size());
            for (size_t i = 0; i < columns.size(); ++i)
                columns[i].push_back(results[carried.size() + i].toTensor());
        }
        for (const auto& column : columns)
            carried.emplace_back(at::stack(column));
        return carried;
    }

    Values valuesIn(const std::vector<Slot>& slots) const
    {
        return c10::fmap(slots, [&](Slot slot) { return m_values[slot]; });
    }

    void notify(const Instruction& instruction) const
    {
        const auto report = [&](SiteId site, const std::vector<Slot>& slots) {
            reportOutput(m_context.observer, site, valuesIn(slots));
        };
        if (instruction.site && m_context.taps[*instruction.site])
            report(*instruction.site, instruction.resultSlots());
        for (const Exit& exit : instruction.exits) {
            if (m_context.taps[exit.call])
                report(exit.call, exit.outputs);
        }
    }

    const RunContext& m_context;
    Values m_values;
    std::list<AutocastScope> m_autocast;
    /// The first is the run's own.
    std::vector<bool> m_gradModes = {c10::GradMode::is_enabled()};
};

} // namespace

Values interpret(const Plan& plan, Values arguments, const RunContext& context)
{
    return Interpreter(plan, context).runBlock(plan.main, std::move(arguments));
}

} // namespace moduscope::pt2
