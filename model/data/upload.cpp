#include "model/data/upload.h"

#include "model/data/image/image_set.h"
#include "model/image/pixels.h"
#include "model/runtime/transfer.h"

namespace moduscope {
namespace {

Tensor pinnedBytesOf(std::span<const Image> images, at::Device device)
{
    const Image& first = images.front();
    const at::Tensor bytes = pinnedEmpty(
        {std::ssize(images), first.height, first.width, first.channels}, at::kByte, device);
    auto* target = bytes.data_ptr<uint8_t>();
    for (const Image& image : images)
        target = std::ranges::copy(image.pixels, target).out;
    return Tensor(bytes);
}

/// The levels are looked up, not computed, so every device gets the same bits.
Tensor normalisedOn(at::Device device, const at::Tensor& bytes, const Preprocessing& steps)
{
    const at::Tensor places = upload(bytes, device)
                                  .permute({0, 3, 1, 2})
                                  .to(at::kLong, false, false, at::MemoryFormat::Contiguous);
    const at::Tensor levels =
        upload(levelsOf(steps).torch(), device).expand({bytes.size(0), -1, -1});
    return Tensor(levels.gather(2, places.flatten(2)).view(places.sizes()));
}

} // namespace

Batch readStaged(const Device& device, const Dataset& data, std::span<const int64_t> samples)
{
    if (device.isCpu())
        return data.readSamples(samples);
    const at::Device target(device.name);
    if (const auto* images = dynamic_cast<const ImageSet*>(&data.underlying()))
        return images->readWith(
            samples, [&](std::span<const Image> all) { return pinnedBytesOf(all, target); });
    Batch batch = data.readSamples(samples);
    for (NamedTensor& input : batch.inputs)
        input.value = Tensor(pinned(input.value.torch(), target));
    return batch;
}

NamedTensors unstaged(const Device& device, const Dataset& data, NamedTensors staged)
{
    const auto* images = dynamic_cast<const ImageSet*>(&data.underlying());
    if (device.isCpu() || images == nullptr || staged.empty())
        return staged;
    Tensor& input = staged.front().value;
    input = images->shaped(
        normalisedOn(at::Device(device.name), input.torch(), images->preprocessing().value()));
    return staged;
}

Batch readFor(const Device& device, const Dataset& data, std::span<const int64_t> samples)
{
    Batch batch = readStaged(device, data, samples);
    batch.inputs = unstaged(device, data, std::move(batch.inputs));
    return batch;
}

} // namespace moduscope
