#pragma once

// Private to the engine: this header includes Torch.

#include <ATen/core/ivalue.h>

namespace moduscope {

/// The floating-point operations of an ATen operator, from its arguments. Nothing for one that
/// has no formula, either because it calls others that have, or because it is not counted.
std::optional<int64_t> flopsOf(std::string_view op, c10::ArrayRef<const c10::IValue> arguments);

} // namespace moduscope
