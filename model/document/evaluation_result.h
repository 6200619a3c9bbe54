#pragma once

#include "model/core/network.h"
#include "model/data/dataset.h"
#include "model/document/indexed_matrix.h"
#include "model/eval/evaluation.h"
#include "model/eval/report.h"

#include <QString>
#include <QStringList>

#include <memory>

namespace moduscope {

/// The files of predictions that were made elsewhere. See PredictionFiles.
struct PredictionRequest {
    QString path;
    QString predicted;
    QString labels;
    QString labelMap;
};

/// One run, finished for display. It never changes.
struct EvaluationResult {
    /// How its samples can be shown.
    enum class Look { Plain, Picture, Text };

    explicit EvaluationResult(Evaluation finished);

    /// "Run 2: prune . (amount 0.5)".
    QString title() const;
    /// The file's name, or nothing for imported predictions.
    QString modelName() const;
    QString recipeText() const;
    QString dataName() const;
    bool isTrial() const { return !trial.isEmpty(); }
    /// Sets `look`. It reads a sample, so a worker calls it.
    void findLook();

    Evaluation evaluation;
    Report report;
    IndexedMatrixPtr matrix;
    /// Null unless the evaluation has entities.
    IndexedMatrixPtr entityMatrix;
    Look look = Look::Plain;
    /// From 1, and never used again.
    int number = 0;

    /// What it was made from. Both are null for imported predictions.
    Snapshot network;
    std::shared_ptr<const Dataset> dataset;
    PreprocessingRequest preprocessing;
    /// The steps that were switched on.
    QStringList steps;
    /// What imported predictions were read from.
    PredictionRequest files;

    /// Of a trial of fine-tuning, whose `network` is the one that it started from: "8.4 M
    /// trainable, 3 epochs of AdamW at 0.0001".
    QString trial;
    /// Where its weights are written if they are kept.
    std::filesystem::path tunedFile;
};
using RunPtr = std::shared_ptr<const EvaluationResult>;

} // namespace moduscope
