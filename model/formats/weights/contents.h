#pragma once

#include "model/formats/weights/choice.h"

namespace moduscope::weights {

/// Whether a dotted name is `key` or lies below it. Everything lies below the empty key.
bool isBelow(std::string_view name, std::string_view key);

/// All that the file holds beside the chosen network, a line for each value. Tensors are summed
/// up under the outermost key that has nothing of the network.
std::vector<Content> contentsBeside(const Item& root, const Choice& choice);

} // namespace moduscope::weights
