#include "model/project/fingerprint.h"

#include "model/io/checksum.h"

#include <ATen/core/Tensor.h>

#include <algorithm>

namespace moduscope {
namespace {

/// All of a small tensor, and of a large one four stretches from its start to its end.
std::string someBytesOf(const at::Tensor& tensor)
{
    constexpr size_t stretch = 4096;
    constexpr size_t stretches = 4;
    if (!tensor.is_cpu() || tensor.layout() != at::kStrided || tensor.numel() == 0)
        return {};
    const at::Tensor dense = tensor.contiguous();
    const std::string_view bytes(static_cast<const char*>(dense.const_data_ptr()), dense.nbytes());
    if (bytes.size() <= stretches * stretch)
        return std::string(bytes);
    std::string some;
    for (size_t index = 0; index < stretches; ++index)
        some += bytes.substr((bytes.size() - stretch) * index / (stretches - 1), stretch);
    return some;
}

} // namespace

std::string fingerprintOf(const Network& network)
{
    const auto compute = [&network] {
        Strings lines;
        for (const Outline::TensorName& name : network.outline().tensorNames()) {
            const Tensor& value = network.tensor(name.tensor).value;
            lines.push_back(concat(name.name, ' ', value.dtype(), shapeText(value.shape()), ' ',
                                   sha256OfBytes(someBytesOf(value.torch()))));
        }
        std::ranges::sort(lines);
        return sha256OfBytes(join(lines, "\n"));
    };
    try {
        return network.origin().reading(compute);
    } catch (const Error&) {
        return {}; // which must not keep the edits from being saved
    }
}

std::string fingerprintOf(const Dataset& data)
{
    const int64_t count = std::min<int64_t>(64, data.size());
    Strings lines = {std::to_string(data.size())};
    for (int64_t index = 0; index < count; ++index)
        lines.push_back(data.sourceOf(index * data.size() / count));
    return sha256OfBytes(join(lines, "\n"));
}

} // namespace moduscope
