#pragma once

#include "model/document/data_source.h"
#include "model/eval/evaluate.h"
#include "model/eval/report.h"

namespace moduscope {

struct EvaluationResult {
    Evaluation evaluation;
    Report report;
    /// What it was made from.
    Snapshot network;
    std::shared_ptr<const Dataset> dataset;
};

/// Runs evaluations and keeps the latest. A cancelled or failed one leaves it in place.
class Evaluator : public QObject {
    Q_OBJECT
public:
    Evaluator(Document& document, DataSource& data, Jobs& jobs, Reporter& reporter);

    void start();
    bool isRunning() const { return m_job.isRunning(); }

    /// Null before the first.
    const std::shared_ptr<const EvaluationResult>& result() const { return m_result; }
    /// Whether the model's outputs, the data or the precision have changed since. A freeze
    /// changes none of them.
    bool isStale() const;

signals:
    void resultChanged();
    /// isRunning() or isStale() may have changed.
    void stateChanged();

private:
    Document& m_document;
    DataSource& m_data;
    Jobs& m_jobs;
    Reporter& m_reporter;
    NewestJob m_job;
    std::shared_ptr<const EvaluationResult> m_result;
};

} // namespace moduscope
