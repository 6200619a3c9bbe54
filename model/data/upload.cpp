#include "model/data/upload.h"

#include <ATen/core/Tensor.h>

namespace moduscope {

Batch readOnto(const Device& device, const Dataset& data, std::span<const int64_t> samples)
{
    Batch batch = data.readSamples(samples);
    for (NamedTensor& input : batch.inputs)
        input.value = Tensor(input.value.torch().to(at::Device(device.name)));
    return batch;
}

} // namespace moduscope
