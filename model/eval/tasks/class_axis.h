#pragma once

// Private to the engine: this header includes Torch.

#include <ATen/core/Tensor.h>

namespace moduscope {

/// Whether there is one score for each label, or a set of them along axis 1 or the last.
bool hasScoresForEach(const at::Tensor& scores, const at::Tensor& labels);

/// Such scores with their classes last. The first batch whose shapes tell the axis sets
/// `areFirst`, which then decides where both would fit, as with 9 tags and 9 tokens.
at::Tensor classesLast(const at::Tensor& scores, const at::Tensor& labels,
                       std::optional<bool>& areFirst);

} // namespace moduscope
