#pragma once

#include "model/core/binding.h"
#include "model/import/blueprint.h"

// Private to the engine.

namespace moduscope {

/// The blueprint's model with the tensors of `binding.weights`, which stay mapped from their file.
/// If those are an adapter's, `base` has the others; otherwise it is null. It fills in the rest of
/// `binding`.
Network bindWeights(const Blueprint& blueprint, Binding binding, const Network* base,
                    const Progress& progress);

} // namespace moduscope
