#pragma once

#include "model/document/evaluator.h"
#include "model/document/scratch_folder.h"
#include "model/tuning/fine_tuning.h"

namespace moduscope {

/// A finished trial of fine-tuning.
struct TuningTrial {
    RunPtr run;
    /// Its held-out result has moved to `run`.
    std::shared_ptr<const Tuning> tuning;
    /// Once its weights are written, so that keeping them again after an undo writes nothing.
    std::optional<Step> step;
};

/// "AdamW", "SGD".
QString optimiserTitle(OptimiserKind kind);

/// Runs one trial of fine-tuning at a time, on copies of the weights. Each becomes a run of the
/// evaluator, and is held for as long as that run is.
class Tuner : public QObject {
    Q_OBJECT
public:
    enum class Scope { Trainable, HeadOnly };

    Tuner(Document& document, DataSource& data, Evaluator& evaluator, Jobs& jobs,
          Reporter& reporter, ScratchFolder& scratch);

    /// On the model as it is once the edits asked for so far are made. The device and the cache's
    /// budget are the evaluator's.
    void start(const TuningOptions& options, Scope scope);
    void cancel();
    bool isRunning() const { return m_job.isRunning(); }
    /// Of the trial under way, or of one that has just failed: the losses so far, and how many
    /// there will be, which is 0 before the first.
    const std::vector<double>& losses() const { return m_losses; }
    int64_t plannedSteps() const { return m_plannedSteps; }
    const std::optional<Problem>& problem() const { return m_problem; }

    /// Oldest first. Opening another model drops them, though not their runs.
    const std::vector<TuningTrial>& trials() const { return m_trials; }
    /// Why its weights cannot be kept, in a sentence. Empty if they can.
    QString obstacleToKeeping(const EvaluationResult& run) const;
    /// Sets the tuned weights, as one step that can be undone.
    void keep(const TuningTrial& trial);
    void discard(const TuningTrial& trial);

signals:
    /// A few times a second at most.
    void lossesChanged();
    void trialsChanged();
    /// isRunning(), problem() or obstacleToKeeping() may have changed.
    void stateChanged();

private:
    void startNow(TuningOptions options, Scope scope);
    /// Drops the trial under way, with its losses.
    void reset();
    StepWatcher watcher();
    void apply(const RunPtr& run, const Step& step);

    Document& m_document;
    DataSource& m_data;
    Evaluator& m_evaluator;
    Jobs& m_jobs;
    Reporter& m_reporter;
    ScratchFolder& m_scratch;
    NewestJob m_job;
    NewestJob m_writing;
    /// Exists for as long as the losses of the trial under way are wanted.
    std::shared_ptr<bool> m_ticket;
    std::vector<double> m_losses;
    int64_t m_plannedSteps = 0;
    std::optional<Problem> m_problem;
    std::vector<TuningTrial> m_trials;
};

} // namespace moduscope
