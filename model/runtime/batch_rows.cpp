#include "model/runtime/batch_rows.h"

#include "model/graph/program.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/arange.h>

namespace moduscope {

RowLimits::RowLimits(const Network& network)
{
    for (const InputSpec& spec : network.program().listing().inputs) {
        if (spec.isNumber || !spec.recordedShape || spec.recordedShape->empty())
            continue;
        if (spec.dimensions && spec.dimensions->front().size < 0) {
            least = spec.dimensions->front().min;
            most = spec.dimensions->front().max;
        } else {
            recorded = spec.recordedShape->front();
        }
        return;
    }
}

NamedTensors rowsOf(NamedTensors inputs, int64_t rows, int64_t first, int64_t count)
{
    for (NamedTensor& input : inputs) {
        const at::Tensor& value = input.value.torch();
        if (value.dim() > 0 && value.size(0) == rows && (first > 0 || count != rows))
            input.value = Tensor(value.index_select(
                0,
                at::arange(first, first + count, value.options().dtype(at::kLong))
                    .clamp_max(rows - 1)));
    }
    return inputs;
}

} // namespace moduscope
