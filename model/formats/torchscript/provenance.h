#pragma once

#include "model/formats/torchscript/archive.h"
#include "model/graph/provenance.h"

namespace moduscope::torchscript {

/// Gives a site the node's source line and, for an operator, its constant arguments.
void describeSite(const jit::Node& node, Site& site);

} // namespace moduscope::torchscript
