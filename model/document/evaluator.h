#pragma once

#include "model/document/data_source.h"
#include "model/document/evaluation_result.h"
#include "model/eval/evaluate.h"

#include <functional>
#include <optional>
#include <vector>

namespace moduscope {

/// Runs evaluations, reads predictions that were made elsewhere, and keeps all such runs until
/// they are removed, so that even those of two models compare.
class Evaluator : public QObject {
    Q_OBJECT
public:
    using Finished = std::function<void(const std::optional<Problem>&)>;

    Evaluator(Document& document, DataSource& data, Jobs& jobs, Reporter& reporter);

    /// Cancelling keeps what there is as a partial run.
    void start();
    bool isRunning() const { return m_job.isRunning(); }
    /// With `finished`, a problem goes there instead of to the reporter. A run of the same
    /// predictions with other class names or another map is a new run.
    void openPredictions(const PredictionRequest& request, const Finished& finished = {});

    /// Oldest first.
    const std::vector<RunPtr>& runs() const { return m_runs; }
    /// The run under review. Null before the first, and after another model is opened.
    const RunPtr& result() const { return m_result; }
    void review(const RunPtr& run);
    void remove(const RunPtr& run);

    /// Which of the model's outputs, the data and the precision has changed since, as "the data
    /// has changed". Empty if none has. A freeze changes none, and imported runs never go stale.
    QString whyStale(const EvaluationResult& run) const;
    bool isStale() const { return m_result && !whyStale(*m_result).isEmpty(); }

signals:
    /// A run was added or removed. result() is already up to date.
    void runsChanged();
    void resultChanged();
    /// isRunning() or whyStale() may have changed.
    void stateChanged();

private:
    using Fresh = std::shared_ptr<EvaluationResult>;

    void add(const Fresh& run);

    Document& m_document;
    DataSource& m_data;
    Jobs& m_jobs;
    Reporter& m_reporter;
    NewestJob m_job;
    std::vector<RunPtr> m_runs;
    RunPtr m_result;
    int m_lastNumber = 0;
};

} // namespace moduscope
