#pragma once

#include "model/core/network.h"

namespace moduscope {

/// The weights of a network that was bound to a file, under that file's names, so that whatever
/// loads the one loads the other. What the model has no use for is kept, and what the file left out
/// is left out unless it was edited. Of an adapter the base is left out as long as it is untouched.
Network inTermsOfFile(const Network& network);

} // namespace moduscope
