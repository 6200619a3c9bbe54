#pragma once

#include "model/document/data_source.h"
#include "model/document/evaluation_result.h"
#include "model/eval/evaluate.h"

#include <functional>
#include <memory>
#include <optional>
#include <vector>

namespace moduscope {

/// Runs evaluations, reads predictions that were made elsewhere, and keeps all such runs until
/// they are removed, so that even those of two models compare.
class Evaluator : public QObject {
    Q_OBJECT
public:
    using Finished = std::function<void(const std::optional<Problem>&)>;

    enum class Kind {
        /// It stays until it is removed, and cancelling keeps what there is as a partial run.
        Kept,
        /// It takes the place of the last live run, and cancelling drops it.
        Live,
    };

    /// All that a run's result depends on.
    struct Subject {
        Snapshot network;
        std::shared_ptr<const Dataset> dataset;
        RunOptions run;
        bool isExact = false;
        /// A run follows later ones by itself, so isSameAs() does not compare them.
        DecisionBook decisions;

        bool isSameAs(const Subject& other) const;
    };

    Evaluator(Document& document, DataSource& data, Jobs& jobs, Reporter& reporter);

    /// Whether there is data with labels that fit the model.
    bool canStart() const;
    /// Whether a run has borne out the order of the open data's classes.
    bool hasCheckedClassOrder() const;
    /// Starts a run that is kept, once the edits asked for so far are made and the data is read.
    void start();
    /// Drops any run that is under way.
    void startNow(Kind kind);
    std::optional<Kind> running() const;
    bool isRunning() const { return m_job.isRunning(); }
    /// The last run has stopped at a question.
    bool awaitsAnswer() const { return m_awaitsAnswer; }
    /// With `finished`, a problem goes there instead of to the reporter. A run of the same
    /// predictions with other class names or another map is a new run.
    void openPredictions(const PredictionRequest& request, const Finished& finished = {});

    /// Keeps and reviews a run that was made by other means. It gets nextNumber().
    void adopt(const std::shared_ptr<EvaluationResult>& run) { add(run, Kind::Kept); }
    /// For a project's runs, which keep their numbers. `reviewed` may be null.
    void replaceRuns(const std::vector<RunPtr>& runs, const RunPtr& reviewed,
                     const DecisionBook& decisions = {});
    int nextNumber() const { return m_lastNumber + 1; }

    /// What a run that started now would be of, and how it would be made.
    Subject subject() const;
    EvaluationOptions options() const;
    bool isExact() const { return m_isExact; }
    void setExact(bool isExact);
    /// Each model starts with an empty one.
    const EvaluationCache& cache() const { return *m_cache; }
    /// A budget below what is in use empties the cache.
    void setCacheBudget(int64_t bytes);

    /// Oldest first.
    const std::vector<RunPtr>& runs() const { return m_runs; }
    /// The run under review. Null before the first, and after another model is opened.
    const RunPtr& result() const { return m_result; }
    void review(const RunPtr& run);
    void remove(const RunPtr& run);
    /// Puts the run under review, which must have findings, at other thresholds in its own place,
    /// and judges further runs of the open data likewise.
    void setThresholds(const Thresholds& thresholds);
    bool isJudging() const { return m_judging.isRunning(); }
    /// Every run of such data, also a later one, is shown with the labels that were settled on.
    const DecisionBook& decisions() const { return m_decisions; }
    /// Undo takes it back. The run under review must have a decisionKey().
    void decide(int64_t sample, int64_t label, const QString& title);
    /// The run that the next live one will replace. May be null.
    const RunPtr& liveRun() const { return m_liveRun; }
    void keepLiveRun();
    /// The newest run of the open model's weights, whatever its edits, but no trial. May be null.
    std::shared_ptr<const Evaluation> lastOfOpenModel() const;

    /// Which of the model's outputs, the data and the precision has changed since, as "the data
    /// has changed". Empty if none has. A freeze changes none, and imported runs never go stale.
    /// A trial is stale until its weights are kept.
    QString whyStale(const EvaluationResult& run) const;
    /// Likewise for a study of that subject.
    QString whyStale(const Subject& studied) const;
    bool isStale() const { return m_result && !whyStale(*m_result).isEmpty(); }
    /// Whether a step of the recipe sets the trial's weights.
    bool isInModel(const EvaluationResult& trial) const;

signals:
    /// A run was added or removed. result() is already up to date.
    void runsChanged();
    /// Comes before that where they are a project's, whose numbers may be those of earlier ones.
    void runsReplaced();
    void resultChanged();
    /// Comes before that where undo or redo has changed the decision on a sample.
    void decisionRevisited(int64_t sample);
    /// isRunning(), liveRun() or whyStale() may have changed.
    void stateChanged();
    /// isExact() or the cache's budget has changed.
    void settingsChanged();
    /// A run of subject() has started.
    void started();
    /// Not for a run that was dropped for a newer one.
    void ended(bool wasCancelled);

private:
    using Fresh = std::shared_ptr<EvaluationResult>;

    void add(const Fresh& run, Kind kind);
    void renewCache();
    void judgeAgain();
    /// Null if it has been removed. A run that is judged or corrected keeps its number.
    RunPtr presentFormOf(const RunPtr& run) const;
    void replace(const RunPtr& old, const RunPtr& run);
    void announceRuns();
    /// Tells the data source those of the newest run of the open data.
    void shareCorrections();

    Document& m_document;
    DataSource& m_data;
    Jobs& m_jobs;
    Reporter& m_reporter;
    NewestJob m_job;
    NewestJob m_judging;
    Thresholds m_thresholds;
    DecisionBook m_decisions;
    /// That of `m_job`.
    Kind m_kind = Kind::Kept;
    std::shared_ptr<EvaluationCache> m_cache = std::make_shared<EvaluationCache>();
    bool m_isExact = false;
    bool m_awaitsAnswer = false;
    std::vector<RunPtr> m_runs;
    RunPtr m_result;
    RunPtr m_liveRun;
    int m_lastNumber = 0;
};

} // namespace moduscope
