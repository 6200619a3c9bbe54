#pragma once

#include "model/document/prober.h"
#include "model/tuning/cut_cost.h"

namespace moduscope {

/// Measures what training takes at each cut of the prober's study, one cut after another. It makes
/// way for every other long job, and goes on behind it.
class CutMeter : public QObject {
    Q_OBJECT
public:
    struct Row {
        Cut cut;
        /// With neither a value nor a problem until it is measured.
        Outcome<CutCost> cost;
    };

    CutMeter(Document& document, DataSource& data, Prober& prober, Jobs& jobs);

    /// Another batch size or optimiser has all cuts measured again, as a new head has.
    void setTraining(int64_t batchSize, OptimiserKind optimiser);
    const TuningOptions& options() const { return m_options; }
    void measureAgain();
    bool isRunning() const { return m_job.isRunning(); }

    /// With nothing frozen, then one for each probe. Empty without a study.
    const std::vector<Row>& rows() const { return m_rows; }

signals:
    void changed();

private:
    void follow();
    void measureNext();

    Document& m_document;
    DataSource& m_data;
    Prober& m_prober;
    Jobs& m_jobs;
    NewestJob m_job;
    /// The job being queued is this object's own.
    bool m_isPosting = false;
    /// What the rows are of.
    ProbeResultPtr m_study;
    Snapshot m_network;
    TuningOptions m_options;
    std::vector<Row> m_rows;
    /// The first that is not measured.
    size_t m_next = 0;
};

} // namespace moduscope
