#pragma once

#include "model/data/dataset.h"
#include "model/eval/evaluation.h"

#include <ostream>

namespace moduscope {

/// As CSV. For tags it has a row for each sample, with every probability, and for objects a row for
/// each prediction, with both of its boxes. `data` is null for an imported run.
void writeFindings(const Evaluation& run, const Dataset* data, std::ostream& stream);

/// Every box that was found, whatever its score, as pycocotools loads results. Throws Error for
/// another task's run.
void writeCocoResults(const Evaluation& run, const Dataset* data, std::ostream& stream);

} // namespace moduscope
