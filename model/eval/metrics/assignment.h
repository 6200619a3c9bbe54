#pragma once

#include "model/eval/metrics/confusion_matrix.h"

namespace moduscope {

/// The permutation that gives each row a column so that their cells add up to the most, as SciPy's
/// `linear_sum_assignment` finds it. Where it makes no difference, a row keeps its own column.
std::vector<size_t> bestAssignment(const ConfusionMatrix& matrix);

} // namespace moduscope
