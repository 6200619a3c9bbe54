#pragma once

#include "model/core/network.h"

namespace moduscope {

/// Seeded values for a model's inputs. `shapes` has one shape for each, such as "1, 3, 224, 224"
/// or "int64[1, 16]; 1x16", and its last also serves the inputs that remain.
///
/// Floating inputs are what `torch.randn` gives after `torch.manual_seed(seed)`. The first integer
/// input has token ids, and any other has ones, which are valid as a mask. Throws Error for text
/// that is no shape.
NamedTensors randomInput(const Network& network, std::string_view shapes, uint64_t seed);

/// The shapes that the file was recorded with, as randomInput() reads them. May be empty.
std::string recordedShapesText(const Network& network);

} // namespace moduscope
