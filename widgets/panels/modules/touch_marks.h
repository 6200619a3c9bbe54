#pragma once

#include "model/inspect/changes.h"

namespace moduscope {

enum class TouchMark : uint8_t { None, Inside, Itself };

/// By outline node: whether a step touches it, or only something inside it.
std::vector<TouchMark> touchMarks(const Outline& outline, const Touched& touched);

} // namespace moduscope
