#include "model/capture/objective.h"

#include "model/core/error.h"

#include <ATen/core/Tensor.h>

#include <algorithm>

namespace moduscope {
namespace {

/// [samples, classes].
at::Tensor scoresIn(const NamedTensors& outputs)
{
    auto found = std::ranges::find(outputs, "logits", &NamedTensor::name);
    if (found == outputs.end())
        found = std::ranges::find_if(outputs, [](const NamedTensor& output) {
            return output.value.torch().is_floating_point();
        });
    if (found == outputs.end() || found->value.elementCount() == 0
        || !found->value.torch().requires_grad())
        fail("the model has no output that has a gradient");
    const at::Tensor scores = found->value.torch().to(at::kFloat);
    if (scores.dim() < 2)
        return scores.reshape({-1, 1});
    if (scores.dim() == 3 && scores.size(2) > 1)
        return scores.select(1, -1);
    return scores.dim() == 2 ? scores : scores.flatten(2).mean(2);
}

} // namespace

Tensor Objective::valueOf(const NamedTensors& outputs, int64_t rows, int64_t& firstClass) const
{
    at::Tensor scores = scoresIn(outputs).slice(0, 0, rows);
    if (classId < -1 || classId >= scores.size(1))
        fail("there is no class ", classId, ", as the model has ",
             counted(scores.size(1), "class", "classes"));
    at::Tensor classes = scores.argmax(1, /*keepdim=*/true);
    if (classId >= 0)
        classes.fill_(classId);
    firstClass = classes[0].item<int64_t>();
    if (kind == Kind::Loss)
        scores = scores.log_softmax(1).neg();
    return Tensor(scores.gather(1, classes).sum());
}

} // namespace moduscope
