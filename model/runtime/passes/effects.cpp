#include "model/base/disjoint_sets.h"
#include "model/graph/traits.h"
#include "model/runtime/passes/passes.h"

#include <map>
#include <numeric>
#include <set>

namespace moduscope::ir {
namespace {

bool doesNothing(const Graph& graph, const Node& node)
{
    if (hasTrait(node.op, Trait::Dropout)) {
        const c10::IValue* trains = node.inputs.size() == 3 && node.outputs.size() == 1
            ? graph.constantOf(node.inputs[2])
            : nullptr;
        return trains != nullptr && trains->isBool() && !trains->toBool();
    }
    if (node.op != "aten::slice" || node.inputs.size() != 5)
        return false;
    // What `x[:, 0]` leaves for its colon.
    const auto is = [&](size_t position, int64_t number) {
        const c10::IValue* value = graph.constantOf(node.inputs[position]);
        return value != nullptr
            && (value->isNone() || (value->isInt() && value->toInt() == number));
    };
    return is(2, 0) && is(3, INT64_MAX) && is(4, 1);
}

/// As `aten::relu_` is, but not `aten::__and__`.
bool isNamedInPlace(const Node& node)
{
    return node.op.starts_with("aten::") && node.op.ends_with('_') && !node.op.ends_with("__");
}

/// The mutable values that a node may tie together.
std::vector<ValueId> aliasedBy(const Graph& graph, const Node& node)
{
    std::vector<ValueId> shared;
    if (node.mayAlias) {
        // An in-place operator returns its first argument, and shares nothing with the others.
        shared.assign(node.inputs.begin(),
                      isNamedInPlace(node) ? node.inputs.begin() + 1 : node.inputs.end());
        shared.insert(shared.end(), node.outputs.begin(), node.outputs.end());
    }
    std::erase_if(shared, [&](ValueId value) { return !graph.values[value].isMutable; });
    return shared;
}

void rename(std::vector<ValueId>& values, const std::vector<ValueId>& names)
{
    for (ValueId& value : values) {
        while (value < std::ssize(names) && names[value] != value)
            value = names[value];
    }
}

std::vector<ValueId> ownNames(const Graph& graph)
{
    std::vector<ValueId> names(graph.values.size());
    std::iota(names.begin(), names.end(), 0);
    return names;
}

} // namespace

void refuseObstacles(Graph& graph, const Target& /*target*/)
{
    for (const Node& node : graph.nodes) {
        if (!node.obstacle.empty())
            throw UnsupportedGraph(node.obstacle);
    }
}

void findAliasGroups(Graph& graph, const Target& /*target*/)
{
    DisjointSets aliases(graph.values.size());
    for (const Node& node : graph.nodes) {
        const std::vector<ValueId> shared = aliasedBy(graph, node);
        for (const ValueId value : shared)
            aliases.join(shared.front(), value);
    }
    std::set<ValueId> changed;
    for (const Node& node : graph.nodes) {
        for (const size_t position : node.written)
            changed.insert(aliases.rootOf(node.inputs[position]));
    }
    for (ValueId value = 0; value < std::ssize(graph.values); ++value)
        graph.values[value].aliasGroup =
            changed.contains(aliases.rootOf(value)) ? aliases.rootOf(value) : -1;
}

void makeFunctional(Graph& graph, const Target& /*target*/)
{
    std::vector<ValueId> names = ownNames(graph);
    std::vector<bool> isShared(graph.values.size());
    for (Node& node : std::exchange(graph.nodes, {})) {
        rename(node.inputs, names);
        if (doesNothing(graph, node)) {
            names[node.outputs.front()] = node.inputs.front();
            continue;
        }
        const bool isInPlace = isNamedInPlace(node) && node.written == std::vector<size_t>{0}
            && node.outputs.size() == 1;
        if (isInPlace && !isShared[node.inputs.front()]
            && !graph.values[node.inputs.front()].constant) {
            names[node.inputs.front()] = node.outputs.front();
            node.written.clear();
            node.mayAlias = false;
            node.overwritesFirst = true;
        }
        for (const ValueId value : aliasedBy(graph, node))
            isShared[value] = true;
        graph.nodes.push_back(std::move(node));
    }
    rename(graph.outputs, names);
}

void protectConstants(Graph& graph, const Target& /*target*/)
{
    std::vector<ValueId> names = ownNames(graph);
    // The copy takes the value's place in its group.
    const auto copyIfChanged = [&](ValueId value) {
        if (graph.values[value].aliasGroup < 0)
            return;
        const auto copy = [](Stack& stack) { stack[0] = stack[0].deepcopy(); };
        names[value] = graph.add({"copy", Key(value), copy, {names[value]}});
        graph.values[names[value]].aliasGroup = std::exchange(graph.values[value].aliasGroup, -1);
    };
    std::vector<Node> nodes = std::exchange(graph.nodes, {});
    for (ValueId value = 0; value < std::ssize(names); ++value) {
        if (graph.values[value].constant)
            copyIfChanged(value);
    }
    for (Node& node : nodes) {
        rename(node.inputs, names);
        const Node& placed = graph.nodes.emplace_back(std::move(node));
        if (placed.role == Node::Role::Input)
            copyIfChanged(placed.outputs.front());
    }
    rename(graph.outputs, names);
}

void assignKeys(Graph& graph, const Target& /*target*/)
{
    for (Value& value : graph.values) {
        value.isFixed = value.constant.has_value();
        value.key = value.constant ? keyOf(*value.constant) : 0;
    }
    // What has been done to each group so far.
    std::map<int, Key> histories;
    for (const Node& node : graph.nodes) {
        Key key = combined(keyOf(std::string_view(node.op)), node.variant);
        bool isFixed = true;
        for (const ValueId id : node.inputs) {
            const Value& input = graph.values[id];
            key = combined(key, input.key);
            if (input.aliasGroup >= 0)
                key = combined(key, histories[input.aliasGroup]);
            isFixed = isFixed && input.isFixed;
        }
        for (const size_t position : node.written)
            histories[graph.values[node.inputs[position]].aliasGroup] = key;
        for (size_t i = 0; i < node.outputs.size(); ++i) {
            Value& output = graph.values[node.outputs[i]];
            output.key = combined(key, i);
            output.isFixed = isFixed && output.aliasGroup < 0;
        }
    }
}

} // namespace moduscope::ir
