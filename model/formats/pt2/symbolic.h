#pragma once

#include <ATen/core/ivalue.h>

namespace moduscope::pt2 {

using SymbolicFunction = c10::IValue (*)(const std::vector<c10::IValue>& arguments);

/// The arithmetic on sizes that a graph spells as Python functions ("_operator.floordiv",
/// "torch.sym_max"), with Python's rules for numbers. Null for an unknown one.
SymbolicFunction findSymbolicFunction(std::string_view target);

} // namespace moduscope::pt2
