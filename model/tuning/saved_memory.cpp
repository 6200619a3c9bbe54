#include "model/tuning/saved_memory.h"

#include "model/runtime/run_support.h"

#include <numeric>

namespace moduscope {
namespace {

/// Callbacks are plain functions.
thread_local SavedMemory* current = nullptr;

} // namespace

SavedMemory::SavedMemory()
{
    current = this;
    const auto onLeave = [](const at::RecordFunction& call, at::ObserverContext*) {
        for (size_t i = 0; current != nullptr && i < call.outputs().size(); ++i)
            current->note(call.outputs()[i]);
    };
    m_callback = at::addThreadLocalCallback(at::RecordFunctionCallback(nullptr, onLeave)
                                                .needsOutputs(true)
                                                .scopes({at::RecordScope::FUNCTION}));
}

SavedMemory::~SavedMemory()
{
    at::removeCallback(m_callback);
    current = nullptr;
}

void SavedMemory::note(const c10::IValue& result)
{
    for (const NamedTensor& member : tensorsIn(result)) {
        if (const at::Tensor& tensor = member.value.torch(); tensor.has_storage())
            m_storages.try_emplace(tensor.storage().unsafeGetStorageImpl(),
                                   tensor.storage().getWeakStorageImpl());
    }
}

int64_t SavedMemory::bytes(const Network& network) const
{
    auto storages = m_storages;
    for (const Outline::TensorName& name : network.outline().tensorNames()) {
        if (const at::Tensor& own = network.tensor(name.tensor).value.torch(); own.has_storage())
            storages.erase(own.storage().unsafeGetStorageImpl());
    }
    const auto add = [](int64_t total, const auto& entry) {
        const auto storage = entry.second.lock();
        return total + (storage ? int64_t(storage->nbytes()) : 0);
    };
    return std::accumulate(storages.begin(), storages.end(), int64_t{0}, add);
}

} // namespace moduscope
