#include "model/eval/tasks/class_axis.h"

#include <array>

namespace moduscope {

at::Tensor classesLast(const at::Tensor& scores, const at::Tensor& labels)
{
    if (scores.sizes() == labels.sizes())
        return scores.unsqueeze(-1);
    if (scores.dim() != labels.dim() + 1)
        return {};
    // Where both would fit: text models put the classes last, and image models first.
    const at::Tensor moved = scores.movedim(1, -1);
    for (const at::Tensor& layout :
         labels.dim() == 2 ? std::array{scores, moved} : std::array{moved, scores}) {
        if (layout.sizes().slice(0, labels.dim()) == labels.sizes())
            return layout;
    }
    return {};
}

} // namespace moduscope
