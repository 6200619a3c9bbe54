#include "model/formats/pt2/control_flow.h"

#include <ATen/ops/stack.h>

#include <map>

namespace moduscope::pt2 {

namespace {

using ir::Stack;

Stack joined(Stack first, const Stack& second)
{
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

Stack membersOf(const c10::IValue& list)
{
    return list.toListRef().vec();
}

bool holds(const c10::IValue& condition)
{
    return condition.isTensor() ? condition.toTensor().is_nonzero() : condition.toScalar().toBool();
}

/// Takes the condition and the operands.
void runCond(Stack& stack, const ir::Run& run)
{
    stack = run.call(holds(stack.at(0)) ? 0 : 1, membersOf(stack.at(1)), run.observer);
}

/// Takes the carried values and the other operands. The first subgraph is the condition.
void runWhileLoop(Stack& stack, const ir::Run& run)
{
    const Stack rest = membersOf(stack.at(1));
    stack = membersOf(stack[0]);
    while (holds(run.call(0, joined(stack, rest), run.observer).at(0)))
        stack = run.call(1, joined(stack, rest), run.observer);
}

/// Takes the carried values, those to go through along axis 0, and the other operands. The
/// subgraph's first results are carried, and the others stacked.
void runScan(Stack& stack, const ir::Run& run)
{
    Stack carried = membersOf(stack.at(0));
    const Stack scanned = membersOf(stack.at(1));
    const Stack rest = membersOf(stack.at(2));
    std::vector<std::vector<at::Tensor>> columns;
    for (int64_t step = 0; step < scanned.at(0).toTensor().size(0); ++step) {
        Stack arguments = carried;
        for (const c10::IValue& value : scanned)
            arguments.emplace_back(value.toTensor().select(0, step));
        const Stack results = run.call(0, joined(std::move(arguments), rest), run.observer);
        for (size_t i = 0; i < carried.size(); ++i)
            carried[i] = results.at(i);
        columns.resize(results.size() - carried.size());
        for (size_t i = 0; i < columns.size(); ++i)
            columns[i].push_back(results[carried.size() + i].toTensor());
    }
    for (const auto& column : columns)
        carried.emplace_back(at::stack(column));
    stack = std::move(carried);
}

/// A scan that carries nothing.
void runMap(Stack& stack, const ir::Run& run)
{
    stack.emplace(stack.begin(), c10::List<at::Tensor>());
    runScan(stack, run);
}

} // namespace

const ControlFlow* findControlFlow(const std::string& name)
{
    static const std::map<std::string, ControlFlow> all = {
        {"cond", {runCond, 2, 2}},
        {"while_loop", {runWhileLoop, 2, 2}},
        {"map_impl", {runMap, 1, 2}},
        {"scan", {runScan, 1, 3}},
    };
    const auto found = all.find(name);
    return found == all.end() ? nullptr : &found->second;
}

} // namespace moduscope::pt2
