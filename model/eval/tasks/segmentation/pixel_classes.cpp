#include "model/eval/tasks/segmentation/pixel_classes.h"

#include "model/eval/scores.h"

#include <ATen/core/Tensor.h>

namespace moduscope {

std::shared_ptr<const PixelClasses> PixelClasses::of(const Network& network, const Dataset& data,
                                                     const NamedTensors& outputs,
                                                     const Tensor& labels, int side)
{
    if (!labels.defined() || labels.torch()[0].squeeze().dim() != 2)
        return nullptr;
    Scored scored;
    try {
        scored = ScoreFinder(network, data).find(outputs, labels);
    } catch (const Error&) {
        return nullptr; // an evaluation says why
    }
    const std::vector<int64_t> shape = labels.torch()[0].squeeze().sizes().vec();
    const int64_t step = std::max<int64_t>(1, std::ranges::max(shape) / side);
    const auto thinned = [&](const at::Tensor& all) {
        return all.reshape(shape)
            .slice(0, 0, std::nullopt, step)
            .slice(1, 0, std::nullopt, step)
            .to(at::kCPU, at::kInt)
            .contiguous();
    };
    const auto valuesOf = [](const at::Tensor& ids) {
        return std::vector(ids.const_data_ptr<int32_t>(),
                           ids.const_data_ptr<int32_t>() + ids.numel());
    };
    const at::Tensor truth = thinned(scored.labels.torch()[0]);
    PixelClasses classes{int(truth.size(1)), int(truth.size(0)), valuesOf(truth),
                         valuesOf(thinned(scored.scores.torch()[0].argmax(1)))};
    for (int32_t& id : classes.predicted) {
        if (id < std::ssize(data.mergedClasses()))
            id = int32_t(data.mergedClasses()[id]);
    }
    return std::make_shared<const PixelClasses>(std::move(classes));
}

} // namespace moduscope
