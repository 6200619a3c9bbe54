#pragma once

#include <string_view>

namespace moduscope {

/// Whether an operator, named as "aten::save", reaches files, other processes or the network. A
/// model has no business doing so, and no program that calls one is run.
bool reachesOutside(std::string_view name);

/// Likewise for the methods of a C++ class that TorchScript can use, by its qualified name.
bool isOutsideClass(std::string_view name);

} // namespace moduscope
