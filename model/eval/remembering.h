#pragma once

#include "model/core/network.h"
#include "model/eval/evaluation.h"

namespace moduscope {

/// The network with the preprocessing and the class names that an evaluation of it has used, for an
/// export to keep. Names for another number of classes are left out.
Network remembering(Network network, const Evaluation& evaluation);

} // namespace moduscope
