#include "model/eval/tasks/class_axis.h"

namespace moduscope {

namespace {

bool fitsWithout(int64_t classAxis, const at::Tensor& scores, const at::Tensor& labels)
{
    return scores.dim() == labels.dim() + 1
        && scores.movedim(classAxis, -1).sizes().slice(0, labels.dim()) == labels.sizes();
}

} // namespace

bool hasScoresForEach(const at::Tensor& scores, const at::Tensor& labels)
{
    return scores.sizes() == labels.sizes() || fitsWithout(1, scores, labels)
        || fitsWithout(-1, scores, labels);
}

at::Tensor classesLast(const at::Tensor& scores, const at::Tensor& labels,
                       std::optional<bool>& areFirst)
{
    if (scores.sizes() == labels.sizes())
        return scores.unsqueeze(-1);
    if (const bool fitsFirst = fitsWithout(1, scores, labels);
        fitsFirst != fitsWithout(-1, scores, labels))
        areFirst = fitsFirst;
    // Until then: image models put the classes first, and text models last.
    return areFirst.value_or(labels.dim() > 2) ? scores.movedim(1, -1) : scores;
}

} // namespace moduscope
