#include "model/runtime/residency.h"

#include "model/core/torch_types.h"

#include <mutex>

namespace moduscope {
namespace {

struct Residents {
    struct Copy {
        /// It keeps the address in the key from being used again, but not the values alive.
        c10::weak_intrusive_ptr<c10::StorageImpl> source;
        at::Tensor value;
    };

    std::recursive_mutex mutex;
    std::unordered_map<std::string, Copy> copies;
};

Residents& residents()
{
    static auto* const all = new Residents; // never destroyed, as CUDA may have shut down by then
    return *all;
}

at::Tensor sharedCopyOf(const at::Tensor& tensor, at::Device device)
{
    const std::string key =
        concat(device, tensor.storage().unsafeGetStorageImpl(), viewIdentity(tensor));
    auto& [mutex, copies] = residents();
    const std::scoped_lock lock(mutex);
    if (const auto found = copies.find(key); found != copies.end())
        return found->second.value;
    at::Tensor copy;
    try {
        copy = tensor.detach().to(device);
    } catch (const c10::OutOfMemoryError&) {
        releaseIdleCopies();
        copy = tensor.detach().to(device);
    }
    copies.emplace(key, Residents::Copy{tensor.storage().getWeakStorageImpl(), copy});
    return copy;
}

} // namespace

at::Tensor resident(const at::Tensor& tensor, at::Device device)
{
    if (device.is_cpu() || !tensor.is_cpu() || !tensor.has_storage())
        return tensor.to(device);
    at::Tensor copy = sharedCopyOf(tensor, device);
    if (!tensor.requires_grad() || !c10::GradMode::is_enabled())
        return copy;
    copy = copy.detach().requires_grad_();
    copy.register_hook([tensor](const at::Tensor& gradient) {
        if (!gradient.defined())
            return;
        at::Tensor& sum = tensor.mutable_grad();
        sum = sum.defined() ? sum.add(gradient.cpu()) : gradient.cpu();
    });
    return copy;
}

void releaseOrphans()
{
    const std::scoped_lock lock(residents().mutex);
    std::erase_if(residents().copies,
                  [](const auto& entry) { return entry.second.source.expired(); });
}

bool releaseIdleCopies()
{
    const std::scoped_lock lock(residents().mutex);
    const auto isIdle = [](const auto& entry) {
        const at::Tensor& value = entry.second.value;
        return value.use_count() == 1 && value.storage().use_count() == 1;
    };
    return std::erase_if(residents().copies, isIdle) > 0;
}

} // namespace moduscope
