#pragma once

// Private to the engine: this header includes Torch.

#include "model/formats/pickle/value.h"
#include "model/formats/weights/item.h"
#include "model/formats/weights/storage.h"

namespace moduscope::weights {

/// A pickled NumPy array of numbers as a tensor, and a NumPy scalar as a plain item. Nothing for
/// any other call. An array stays in `pickleBytes` if it lies there as it is, and is otherwise
/// charged to `copies`.
std::optional<Item> readNumpy(const pickle::Value& call, const Bytes& pickleBytes,
                              Allowance& copies);

} // namespace moduscope::weights
