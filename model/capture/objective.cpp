#include "model/capture/objective.h"

#include "model/base/error.h"
#include "model/inspect/score_reading.h"

#include <ATen/core/Tensor.h>

#include <algorithm>

namespace moduscope {
namespace {

/// [samples, classes].
at::Tensor scoresBySample(const Tensor& output)
{
    const at::Tensor scores = output.torch().to(at::kFloat);
    if (scores.dim() < 2)
        return scores.reshape({-1, 1});
    if (scores.dim() == 3 && scores.size(2) > 1)
        return scores.select(1, -1);
    return scores.dim() == 2 ? scores : scores.flatten(2).mean(2);
}

} // namespace

Tensor Objective::valueOf(const Network& network, const NamedTensors& outputs, int64_t rows,
                          int64_t& firstClass) const
{
    const auto reading = ScoreReading::of(
        network, outputs, [](const Tensor& output) { return output.torch().requires_grad(); });
    if (!reading)
        fail("the model has no output that has a gradient");
    const at::Tensor given = scoresBySample(outputs[reading->output()].value).slice(0, 0, rows);
    at::Tensor scores = reading->forEachClass(Tensor(given), classId + 1).torch();
    if (classId < -1 || classId >= scores.size(1))
        fail("there is no class ", classId, ", as the model has ",
             counted(scores.size(1), "class", "classes"));
    at::Tensor classes = scores.argmax(1, /*keepdim=*/true);
    if (classId >= 0)
        classes.fill_(classId);
    firstClass = classes[0].item<int64_t>();
    if (kind == Kind::Loss)
        scores = logLikelihoods(Tensor(scores), reading->kind()).torch().neg();
    else if (reading->kind() == ScoreKind::Regression)
        scores = given.expand_as(scores);
    else if (reading->kind() == ScoreKind::Logits && given.size(1) == 1)
        scores = scores.sub(scores.flip(1)); // the logit for class 1, and its negative for class 0
    return Tensor(scores.gather(1, classes).sum());
}

} // namespace moduscope
