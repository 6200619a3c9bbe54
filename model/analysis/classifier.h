#pragma once

#include "model/core/network.h"

#include <optional>

namespace moduscope {

/// The outline node of the layer that gives the class scores: of the linear layers and
/// convolutions in the subtree `within`, the one that runs last. Without a program it is the last
/// with a usual name such as `fc`, or else the last one, if the file's order is known.
std::optional<size_t> findClassifier(const Network& network, size_t within = 0);

} // namespace moduscope
