#pragma once

#include "model/formats/model_source.h"
#include "model/formats/torchscript/archive.h"

namespace moduscope::torchscript {

/// What jit::load() does, for a file that is not trusted. Its code cannot call an operator that
/// reachesOutside(), its `__setstate__` methods can be cancelled, and its values are checked.
jit::Module loadGuarded(const ModelSource& source);

} // namespace moduscope::torchscript
