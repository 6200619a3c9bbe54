#pragma once

#include "model/core/origin.h"
#include "model/data/labels/label_map.h"
#include "model/eval/evaluation.h"

#include <filesystem>

namespace moduscope {

/// Predictions that were made elsewhere.
struct PredictionFiles {
    /// A table or JSON Lines with true and predicted labels, an `.npy` file of true ones, or COCO's
    /// annotations.
    std::filesystem::path path;
    /// With such an `.npy` file, one of predicted ids or of scores, and with annotations COCO's
    /// results.
    std::filesystem::path predicted;
    /// A file of class names. May be empty.
    std::filesystem::path labels;
    /// Applies to both sides.
    LabelMap labelMap;
    /// What an array of scores holds. If not given, its values decide.
    std::optional<ScoreKind> scores;
    /// If empty, the files tell.
    std::string task;
    Thresholds thresholds;
};

/// Whether the file is a table whose header has both columns. Never throws.
bool looksLikePredictions(const std::filesystem::path& path);

/// Throws Error naming the file and the cause.
Evaluation readPredictions(const PredictionFiles& files, const Progress& progress = {});

} // namespace moduscope
