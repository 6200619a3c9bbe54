#pragma once

#include "model/document/evaluation_result.h"

#include <functional>

namespace moduscope {

using PredictionTest = std::function<bool(const Prediction&)>;

/// All terms of `text` must hold, such as `true=cat confidence>90% site!="New York"`. See
/// docs/reference/diagnosis.md. `matrix` names the classes. The test refers to both. Throws Error
/// for a term that means nothing.
PredictionTest parseSampleFilter(const QString& text, const EvaluationResult& run,
                                 const ConfusionMatrix& matrix);

/// The names that its terms can have for this run.
QStringList filterNamesFor(const EvaluationResult& run);

} // namespace moduscope
