#pragma once

#include "model/formats/pt2/schema.h"
#include "model/graph/graph.h"

namespace moduscope::pt2 {

/// Thrown for a graph that is well formed but needs something that only Python has.
class Unsupported : public Error {
public:
    using Error::Error;
};

/// Throws Unsupported unless a dtype, layout or memory format is given as one. To a kernel they are
/// numbers, with which it indexes tables unchecked.
void checkEnumeration(const Json& argument, const c10::Argument& formal);

/// Nothing if this LibTorch has no such operator.
std::optional<c10::OperatorHandle> findOperator(const Target& target);

/// The values of one graph of the file, by name. A subgraph has a scope of its own.
class Scope {
public:
    /// `device` stands in for every device that the file names.
    Scope(ir::Graph& graph, at::Device device)
        : m_graph(graph)
        , m_device(device)
    {
    }

    /// Makes the name in an input or an output, if it has one, stand for `value`.
    void bind(const Json& argument, ir::ValueId value);
    /// The same for a new value, which it returns.
    ir::ValueId define(const Json& argument, bool isTensor = false);
    /// The value of an argument, with the constants and nodes that it takes to make it. `expected`
    /// is the operator's type for it, where there is a schema.
    ir::ValueId decode(const Json& argument, const c10::TypePtr& expected = {});
    /// Likewise, but a list gives its members.
    std::vector<ir::ValueId> decodeMembers(const Json& argument);
    /// The tensors that have been decoded by name since the last call.
    std::vector<ir::ValueId> takeReads() { return std::exchange(m_reads, {}); }

private:
    std::vector<ir::ValueId> decodeList(const Json& argument, const c10::TypePtr& memberType);
    ir::ValueId addList(std::vector<ir::ValueId> members, const c10::TypePtr& memberType);
    /// Where an operator takes a tensor, a number has to be wrapped as Python would wrap it.
    ir::ValueId asTensor(ir::ValueId value);

    ir::Graph& m_graph;
    at::Device m_device;
    std::unordered_map<std::string, ir::ValueId> m_values;
    std::vector<ir::ValueId> m_reads;
};

} // namespace moduscope::pt2
