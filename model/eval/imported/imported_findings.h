#pragma once

#include "model/eval/imported/prediction_files.h"
#include "model/formats/class_names.h"

namespace moduscope {

/// The class ids are those of the categories.
Evaluation judgeCocoResults(const PredictionFiles& files, const Progress& progress);

/// Both have a row for each sample and a column for each tag, and `truth` only 0 and 1.
Evaluation judgeTagScores(const Tensor& truth, const Tensor& scores, ScoreKind kind,
                          const ClassNames& names, const PredictionFiles& files);

} // namespace moduscope
