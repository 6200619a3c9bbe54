#pragma once

// Private to the engine and the command line.

#include "model/base/json.h"
#include "model/eval/evaluation.h"
#include "model/eval/metrics/run_comparison.h"

namespace moduscope {

/// What `eval --json` prints, but for notes and warnings.
OrderedJson evaluationJson(const Evaluation& evaluation);
/// For each class that has them, in the order of the matrix.
OrderedJson curvesJson(const Evaluation& evaluation);
/// The keys that `compare` adds to a run.
OrderedJson comparisonJson(const RunComparison& comparison);

/// The results above must be written by this. They hold each matrix in a packed form, whose rows
/// are spelt out one at a time.
void writeJson(const OrderedJson& json, std::ostream& stream);

} // namespace moduscope
