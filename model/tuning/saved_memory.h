#pragma once

// Private to the engine: this header includes Torch.

#include "model/core/network.h"

#include <ATen/record_function.h>

#include <unordered_map>

namespace moduscope {

/// Finds what autograd keeps of a forward pass on this thread: of all that operators have given,
/// inner ones too, whatever is still alive once the outputs are dropped.
class SavedMemory {
public:
    SavedMemory();
    ~SavedMemory();
    SavedMemory(const SavedMemory&) = delete;
    SavedMemory& operator=(const SavedMemory&) = delete;

    /// Views of the network's tensors do not count.
    int64_t bytes(const Network& network) const;

private:
    void note(const c10::IValue& result);

    at::CallbackHandle m_callback = 0;
    /// A weak pointer keeps its address from being used again.
    std::unordered_map<const void*, c10::weak_intrusive_ptr<c10::StorageImpl>> m_storages;
};

} // namespace moduscope
