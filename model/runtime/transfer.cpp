#include "model/runtime/transfer.h"

#include <ATen/Context.h>
#include <ATen/ops/empty.h>
#include <c10/core/DeviceGuard.h>
#include <c10/core/StreamGuard.h>

#include <mutex>

namespace moduscope {

c10::Stream sideStreamOf(at::Device device, SideStream purpose)
{
    static std::mutex mutex;
    static std::unordered_map<at::Device, std::array<c10::Stream, 2>> streams;
    const std::scoped_lock lock(mutex);
    if (!streams.contains(device)) {
        at::globalContext().lazyInitDevice(device.type());
        const c10::impl::VirtualGuardImpl backend(device.type());
        streams.emplace(device,
                        std::array{backend.getNewStream(device), backend.getNewStream(device)});
    }
    return streams.at(device).at(size_t(purpose));
}

at::Tensor pinnedEmpty(at::IntArrayRef shape, at::ScalarType type, at::Device device)
{
    const c10::DeviceGuard guard(device); // or each rank would take memory on the first GPU
    return at::empty(shape, at::TensorOptions(type).pinned_memory(true));
}

at::Tensor pinned(const at::Tensor& value, at::Device device)
{
    return value.is_pinned() ? value
                             : pinnedEmpty(value.sizes(), value.scalar_type(), device).copy_(value);
}

at::Tensor upload(const at::Tensor& value, at::Device device)
{
    if (device.is_cpu() || !value.is_cpu() || value.requires_grad())
        return value.to(device);
    const c10::impl::VirtualGuardImpl backend(device.type());
    const c10::Stream side = sideStreamOf(device, SideStream::Uploads);
    const c10::Stream computing = backend.getStream(device);
    const c10::StreamGuard guard(side);
    at::Tensor copy = pinned(value, device).to(device, /*non_blocking=*/true);
    c10::Event arrival(device.type());
    arrival.record(side);
    arrival.block(computing);
    // It is freed as soon as its kernels are queued. Unless it is told, the allocator gives that
    // memory to the next copy before they have run.
    backend.recordDataPtrOnStream(copy.storage().data_ptr(), computing);
    return copy;
}

Download::Download(std::vector<at::Tensor> tensors)
    : m_tensors(std::move(tensors))
{
    std::optional<at::Device> source;
    for (at::Tensor& tensor : m_tensors) {
        if (!tensor.defined() || tensor.is_cpu())
            continue;
        source = tensor.device();
        tensor = pinnedEmpty(tensor.sizes(), tensor.scalar_type(), *source)
                     .copy_(tensor, /*non_blocking=*/true);
    }
    if (source)
        m_arrival.emplace(source->type())
            .record(c10::impl::VirtualGuardImpl(source->type()).getStream(*source));
}

const std::vector<at::Tensor>& Download::wait() const
{
    if (m_arrival)
        m_arrival->synchronize();
    return m_tensors;
}

} // namespace moduscope
