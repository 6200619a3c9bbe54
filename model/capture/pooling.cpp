#include "model/capture/pooling.h"

#include "model/base/error.h"

#include <ATen/core/Tensor.h>

#include <algorithm>
#include <array>

namespace moduscope {

Pooling poolingNamed(std::string_view name)
{
    constexpr std::array<std::string_view, 4> names = {"none", "mean", "max", "first"};
    const auto* found = std::ranges::find(names, name);
    if (found == names.end())
        fail("unknown pooling ", inQuotes(name), "; use one of ",
             join({names.begin(), names.end()}));
    return Pooling(found - names.begin());
}

Tensor pooled(const Tensor& tensor, Pooling pooling, int64_t rows)
{
    at::Tensor values = tensor.torch();
    if (pooling == Pooling::None || values.dim() < 3 || !values.is_floating_point()
        || values.numel() == 0)
        return tensor;
    if (values.dim() == 3 && values.size(0) != rows && values.size(1) == rows)
        values = values.transpose(0, 1); // as in a layer without batch_first
    values = values.dim() == 3 ? values.transpose(1, 2) : values.flatten(2);
    return Tensor(pooling == Pooling::Mean      ? values.mean(2)
                      : pooling == Pooling::Max ? values.amax(2)
                                                : values.select(2, 0).clone());
}

} // namespace moduscope
