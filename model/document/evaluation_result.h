#pragma once

#include "model/document/indexed_matrix.h"
#include "model/eval/metrics/report.h"
#include "model/project/project.h"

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
    QString recipeText() const;
    QString dataName() const;
    /// How its data was read, a phrase for each setting: "resize to 256".
    QStringList settings() const;
    /// Its perplexity or its leading figure if it has one, or else its accuracy.
    QString headline(int decimals) const;
    bool scoresTokens() const;
    /// The same run, which must have findings, at other thresholds.
    std::shared_ptr<EvaluationResult> judgedAt(const Thresholds& thresholds) const;
    /// By class id, as far as they are known. Empty if the classes have no names.
    Strings classNames() const;
    /// Under which decisions about its labels are kept. Empty unless it has data with one class a
    /// sample.
    std::string decisionKey() const;
    Decisions decisionsIn(const DecisionBook& book) const;
    bool isTrial() const { return !trial.isEmpty(); }
    /// Whether the step is on, and sets this trial's weights.
    bool isKeptBy(const Step& step) const;

    // These read samples, so a worker calls them.
    void setSubject(const Snapshot& evaluated, const QStringList& captions,
                    const std::shared_ptr<const Dataset>& samples, const DataOptions& options);
    void findLook();

    Evaluation evaluation;
    Report report;
    std::optional<Task::Figure> figure;
    IndexedMatrixPtr matrix;
    /// Null unless the evaluation has entities.
    IndexedMatrixPtr entityMatrix;
    Look look = Look::Plain;
    /// From 1, and not used again until a project replaces the runs.
    int number = 0;

    /// Null unless labels were corrected: the run as its data labels it, and their class ids by
    /// sample.
    std::shared_ptr<const EvaluationResult> original;
    std::map<int64_t, int64_t> corrections;

    /// What it was made from. Both are null for imported predictions, and the data for a run from
    /// a project if it is no longer what it was.
    Snapshot network;
    std::shared_ptr<const Dataset> dataset;
    /// A project has the results but cannot give the network again, so `network` only stands in.
    bool isNetworkLost = false;
    /// The file's name, or nothing for imported predictions.
    QString model;
    /// The model's size, which a project keeps. 0 if it is not known.
    int64_t bytes = 0;
    DataSettings data;
    std::string dataFingerprint;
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

inline RunPtr uncorrected(const RunPtr& run)
{
    return run && run->original ? run->original : run;
}

/// The run with just the corrections that the book has for it. It is `run` itself if those are its
/// own.
RunPtr withDecisions(const RunPtr& run, const DecisionBook& book);

} // namespace moduscope
