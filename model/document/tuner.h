#pragma once

#include "model/document/analysis.h"
#include "model/document/evaluator.h"
#include "model/document/scratch_folder.h"
#include "model/tuning/fine_tuning.h"

namespace moduscope {

/// A finished trial of fine-tuning.
struct TuningTrial {
    RunPtr run;
    /// Its held-out result has moved to `run`, and its tensors into the file that `keep` reads.
    std::shared_ptr<const Tuning> tuning;
    /// The step that sets its weights. Empty if they could not be written.
    Recipe keep;
};

enum class TrialScope { Trainable, HeadOnly };

struct TrialRequest {
    struct Losses {
        std::vector<double> latest;
        int64_t plannedSteps = 0;
    };

    Snapshot network;
    QStringList steps;
    std::shared_ptr<const Dataset> dataset;
    DataOptions dataOptions;
    DecisionBook decisions;
    TuningOptions options;
    TrialScope scope = TrialScope::Trainable;
    std::filesystem::path weightsFile;
    std::function<void(Losses)> report;
};

/// "AdamW", "SGD".
QString optimiserTitle(OptimiserKind kind);

/// Runs one trial of fine-tuning at a time, on copies of the weights. Each becomes a run of the
/// evaluator, and is held for as long as that run is.
class Tuner : public Analysis<TrialRequest, TuningTrial> {
    Q_OBJECT
public:
    Tuner(Document& document, DataSource& data, Evaluator& evaluator, Jobs& jobs,
          Reporter& reporter, ScratchFolder& scratch);

    /// On the model as it is once the edits asked for so far are made. The device and the cache's
    /// budget are the evaluator's.
    void start(const TuningOptions& options, TrialScope scope);
    void cancel();
    /// Of the trial under way, or of one that has just failed: the losses so far, and how many
    /// there will be, which is 0 before the first.
    const std::vector<double>& losses() const { return m_losses; }
    int64_t plannedSteps() const { return m_plannedSteps; }

    /// Oldest first. Opening another model drops them, though not their runs.
    const std::vector<TuningTrial>& trials() const { return m_trials; }
    /// Takes a project's trials, whose runs the evaluator has.
    void restore(std::vector<TuningTrial> trials);
    /// Why its weights cannot be kept, in a sentence. Empty if they can.
    QString obstacleToKeeping(const TuningTrial& trial) const;
    /// Sets the tuned weights, as one step that can be undone.
    void keep(const TuningTrial& trial);
    void discard(const TuningTrial& trial);

signals:
    /// A few times a second at most.
    void lossesChanged();
    void trialsChanged();

private:
    void ended(const Outcome<ResultPtr>& outcome) override;
    void startNow(TuningOptions options, TrialScope scope);
    /// Drops the trial under way, with its losses.
    void reset();

    Document& m_document;
    DataSource& m_data;
    Evaluator& m_evaluator;
    Reporter& m_reporter;
    ScratchFolder& m_scratch;
    std::vector<double> m_losses;
    int64_t m_plannedSteps = 0;
    std::vector<TuningTrial> m_trials;
};

} // namespace moduscope
