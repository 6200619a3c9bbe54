#pragma once

#include "model/base/atomic_folder.h"
#include "model/core/network.h"

namespace moduscope {

/// A tensor whose values may be made only when they are written.
struct PendingTensor {
    std::string name;
    /// It has the dtype and the shape, and the values too unless there is `make`.
    Tensor like;
    std::function<Tensor()> make;
};

/// Writes a safetensors file into the folder a tensor at a time, and compares it with them
/// likewise.
void writeShard(AtomicFolder& folder, const std::string& name,
                const std::vector<PendingTensor>& tensors, const std::string& annotations,
                const Progress& progress);

} // namespace moduscope
