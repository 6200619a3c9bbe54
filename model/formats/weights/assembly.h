#pragma once

#include "model/formats/weights/item.h"

namespace moduscope::weights {

/// Makes a network without a program from the items below `key`: "." is the whole file, and an
/// empty key looks for the model. The tree comes from the names. What had to be guessed is added
/// to the origin's warnings.
Network assemble(const Item& root, const std::string& key, Origin origin);

} // namespace moduscope::weights
