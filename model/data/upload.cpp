#include "model/data/upload.h"

#include "model/data/image/image_set.h"
#include "model/image/pixels.h"

#include <ATen/Context.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <c10/core/StreamGuard.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include <algorithm>
#include <functional>
#include <mutex>
#include <unordered_map>

namespace moduscope {
namespace {

/// Always the same one, since the allocator keeps freed memory apart for each stream.
c10::Stream sideStreamOf(at::Device device)
{
    static std::mutex mutex;
    static std::unordered_map<at::Device, c10::Stream> streams;
    const std::scoped_lock lock(mutex);
    if (!streams.contains(device)) {
        if (device.is_cuda())
            at::globalContext().lazyInitDevice(device.type());
        streams.emplace(device, c10::impl::VirtualGuardImpl(device.type()).getNewStream(device));
    }
    return streams.at(device);
}

/// A GPU copies from pinned memory by itself. The allocator reuses it once that is done.
at::Tensor stagingFor(at::Device device, at::IntArrayRef shape, at::ScalarType type)
{
    return at::empty(shape, at::TensorOptions(type).pinned_memory(device.is_cuda()));
}

at::Tensor sent(const at::Tensor& value, at::Device device)
{
    return stagingFor(device, value.sizes(), value.scalar_type())
        .copy_(value)
        .to(device, /*non_blocking=*/true);
}

/// The levels are looked up, not computed, so every device gets the same bits.
Tensor normalisedOn(at::Device device, std::span<const Image> images, const Preprocessing& steps)
{
    const Image& first = images.front();
    const at::Tensor staged = stagingFor(
        device, {std::ssize(images), first.height, first.width, first.channels}, at::kByte);
    auto* target = staged.data_ptr<uint8_t>();
    for (const Image& image : images)
        target = std::ranges::copy(image.pixels, target).out;

    const at::Tensor bytes = staged.to(device, /*non_blocking=*/true).permute({0, 3, 1, 2});
    const at::Tensor places = bytes.to(at::kLong, false, false, at::MemoryFormat::Contiguous);
    const at::Tensor levels = sent(levelsOf(steps).torch(), device).expand({bytes.size(0), -1, -1});
    return Tensor(levels.gather(2, places.flatten(2)).view(places.sizes()));
}

} // namespace

Batch readStaged(const Device& device, const Dataset& data, std::span<const int64_t> samples)
{
    const at::Device target(device.name);
    const c10::Stream side = sideStreamOf(target);
    const c10::StreamGuard guard(side);
    Batch batch;
    if (const auto* images = dynamic_cast<const ImageSet*>(&data)) {
        batch = images->readWith(samples, std::bind_front(normalisedOn, target));
    } else {
        batch = data.readSamples(samples);
        for (NamedTensor& input : batch.inputs)
            input.value = Tensor(sent(input.value.torch(), target));
    }

    // An input is freed as soon as its kernels are queued. Unless it is told, the allocator gives
    // that memory to the next copy before they have run.
    const c10::impl::VirtualGuardImpl backend(target.type());
    for (const NamedTensor& input : batch.inputs)
        backend.recordDataPtrOnStream(input.value.torch().storage().data_ptr(),
                                      c10::Stream(c10::Stream::DEFAULT, side.device()));
    backend.synchronizeStream(side);
    return batch;
}

Batch readOnto(const Device& device, const Dataset& data, std::span<const int64_t> samples)
{
    return device.isCpu() ? data.readSamples(samples) : readStaged(device, data, samples);
}

} // namespace moduscope
