#pragma once

#include "model/formats/pt2/plan.h"
#include "model/formats/pt2/schema.h"

namespace moduscope::pt2 {

/// The values of one graph, by name. A subgraph has a scope of its own and sees no other.
using Scope = std::unordered_map<std::string, Operand>;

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

/// Decodes an argument. `expected` is the operator's type for it, where there is a schema.
Operand decodeOperand(const Json& argument, const Scope& scope, const c10::TypePtr& expected = {});

} // namespace moduscope::pt2
