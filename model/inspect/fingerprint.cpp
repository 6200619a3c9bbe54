#include "model/inspect/fingerprint.h"

#include "model/base/checksum.h"
#include "model/core/torch_types.h"
#include "model/graph/program.h"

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
    constexpr int64_t mostHashed = int64_t{2} << 30;
    const auto compute = [&network] {
        Strings lines;
        for (const Outline::TensorName& name : network.outline().tensorNames()) {
            const Tensor& value = network.tensor(name.tensor).value;
            lines.push_back(concat(name.name, ' ', value.dtype(), shapeText(value.shape()), ' ',
                                   sha256OfBytes(someBytesOf(value.torch()))));
        }
        std::ranges::sort(lines);
        Checksum all;
        if (network.byteCount() <= mostHashed) {
            std::vector<Outline::TensorName> names = network.outline().tensorNames();
            std::ranges::sort(names, {}, &Outline::TensorName::name);
            for (const Outline::TensorName& name : names)
                addValues(network.tensor(name.tensor).value.torch(), all);
        }
        return concat(sha256OfBytes(join(lines, "\n")), ':', all.text(), ':',
                      network.hasProgram() ? network.program().digest() : "");
    };
    try {
        return network.origin().reading(compute);
    } catch (const Error&) {
        return {}; // which must not keep the edits from being saved
    }
}

bool fingerprintsAgree(const std::string& stored, const std::string& present)
{
    return !stored.empty() && (present + ':').starts_with(stored + ':');
}

bool tensorsAgree(const std::string& stored, const std::string& present)
{
    return fingerprintsAgree(stored.substr(0, stored.rfind(':')), present);
}

} // namespace moduscope
