#include "model/graph/graph.h"

#include "model/graph/arguments.h"
#include "model/graph/traits.h"

#include <bit>
#include <map>

namespace moduscope::ir {

Key combined(Key first, Key second)
{
    // SplitMix64's finaliser, which spreads every bit.
    Key key = first * 0x9E3779B97F4A7C15 + std::rotl(second, 31) + 1;
    key = (key ^ key >> 30) * 0xBF58476D1CE4E5B9;
    key = (key ^ key >> 27) * 0x94D049BB133111EB;
    return key ^ key >> 31;
}

Key keyOf(std::string_view text)
{
    return std::hash<std::string_view>()(text);
}

Key keyOf(const c10::IValue& constant)
{
    Key key = keyOf(std::string_view(constant.tagKind()));
    if (constant.isTensor())
        return combined(key, std::bit_cast<uintptr_t>(constant.toTensor().unsafeGetTensorImpl()));
    if (constant.isDouble())
        return combined(key, std::bit_cast<Key>(constant.toDouble()));
    if (constant.isInt())
        return combined(key, Key(constant.toInt()));
    if (constant.isList() || constant.isTuple()) {
        for (const c10::IValue& member : constant.isList()
                 ? constant.toListRef()
                 : constant.toTupleRef().elements().asArrayRef())
            key = combined(key, keyOf(member));
        return key;
    }
    if (constant.isGenericDict()) {
        for (const auto& entry : constant.toGenericDict())
            key = combined(combined(key, keyOf(entry.key())), keyOf(entry.value()));
        return key;
    }
    if (constant.isObject() || constant.isCapsule())
        throw UnsupportedGraph("it passes objects around");
    return combined(key, keyOf(std::string_view(concat(constant))));
}

ValueId Graph::addValue(bool isMutable)
{
    values.push_back({.isMutable = isMutable});
    return ValueId(values.size()) - 1;
}

ValueId Graph::addConstant(c10::IValue constant)
{
    const ValueId id = addValue(constant.isPtrType() && !constant.isString());
    values[id].constant = std::move(constant);
    return id;
}

ValueId Graph::add(Node node)
{
    node.outputs = {addValue()};
    return nodes.emplace_back(std::move(node)).outputs.front();
}

void Graph::unpackInput(std::vector<ValueId> arguments)
{
    const auto unpack = [count = arguments.size()](Stack& stack) {
        stack = stack.front().toTupleRef().elements().vec();
        if (stack.size() != count)
            fail("a subgraph got ", stack.size(), " values for ", count);
    };
    nodes.push_back({"arguments", 0, unpack, {input}, std::move(arguments), {}, /*mayAlias=*/true});
}

const c10::IValue* Graph::constantOf(ValueId value) const
{
    const auto& constant = values[value].constant;
    return constant && values[value].aliasGroup < 0 ? &*constant : nullptr;
}

void takeEffects(const c10::FunctionSchema& schema, Node& node)
{
    for (size_t i = 0; i < std::min(schema.arguments().size(), node.inputs.size()); ++i) {
        const c10::AliasInfo* alias = schema.arguments()[i].alias_info();
        if (alias != nullptr && alias->isWrite())
            node.written.push_back(i);
        node.mayAlias = node.mayAlias || alias != nullptr;
    }
    node.mayAlias = node.mayAlias || hasTrait(schema.name(), Trait::PassesThrough)
        || hasTrait(schema.name(), Trait::Reshape) || hasTrait(schema.name(), Trait::HiddenAlias);
}

Node markOf(Node::Role role, SiteId site, std::vector<ValueId> values)
{
    return {.op = "mark", .inputs = std::move(values), .role = role, .site = site};
}

std::pair<Graph, Graph> splitAt(Graph graph, int border)
{
    const Wiring wiring(graph);
    const auto isLater = [&border](int reader) {
        return reader == Wiring::outside || reader >= border;
    };
    std::vector<ValueId> crossing;
    for (int tried = -1; tried != border;) {
        tried = border;
        crossing.clear();
        std::map<int, ValueId> firstOfGroup;
        for (ValueId id = 0; id < std::ssize(graph.values); ++id) {
            const Value& value = graph.values[id];
            if (value.constant || wiring.maker[id] >= border
                || std::ranges::none_of(wiring.readers[id], isLater))
                continue;
            crossing.push_back(id);
            const auto [first, isNew] = firstOfGroup.try_emplace(value.aliasGroup, id);
            if (value.aliasGroup >= 0 && !isNew)
                border = std::min(border, std::max(wiring.maker[id], wiring.maker[first->second]));
        }
    }

    Graph rest = graph;
    rest.input = rest.addValue();
    rest.nodes.clear();
    rest.unpackInput(crossing);
    std::move(graph.nodes.begin() + border, graph.nodes.end(), std::back_inserter(rest.nodes));
    graph.nodes.resize(border);
    graph.outputNames.assign(crossing.size(), {});
    graph.outputs = std::move(crossing);
    return {std::move(graph), std::move(rest)};
}

Node callOf(const c10::OperatorHandle& handle, std::vector<ValueId> inputs)
{
    const c10::FunctionSchema& schema = handle.schema();
    // Dropout within an operator is switched off in every run.
    const bool hasSwitch = schema.argumentIndexWithName("train")
        || schema.argumentIndexWithName("training") || schema.argumentIndexWithName("dropout_p");
    Node node{schema.name(), keyOf(std::string_view(schema.overload_name())),
              [handle, isRecurrent = hasTrait(schema.name(), Trait::Recurrent)](Stack& stack) {
                  if (isRecurrent)
                      checkRecurrentSizes(handle.schema().name(), stack);
                  handle.callBoxed(stack);
              },
              std::move(inputs)};
    takeEffects(schema, node);
    if (hasTrait(schema.name(), Trait::Assertion))
        node.role = Node::Role::Check;
    if (handle.hasTag(at::Tag::nondeterministic_seeded) && !hasSwitch)
        node.obstacle = concat(schema.name(), " draws random numbers");
    return node;
}

Wiring::Wiring(const Graph& graph)
    : maker(graph.values.size(), outside)
    , readers(graph.values.size())
{
    for (int i = 0; i < std::ssize(graph.nodes); ++i) {
        for (const ValueId input : graph.nodes[i].inputs)
            readers[input].push_back(i);
        for (const ValueId output : graph.nodes[i].outputs)
            maker[output] = i;
    }
    for (const ValueId output : graph.outputs)
        readers[output].push_back(outside);
}

} // namespace moduscope::ir
