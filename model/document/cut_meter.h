#pragma once

#include "model/document/prober.h"
#include "model/tuning/cut_cost.h"

namespace moduscope {

struct CutRequest {
    Snapshot network;
    std::shared_ptr<const Dataset> dataset;
    TuningOptions options;
    Cut cut;
};

/// Measures what training takes at each cut of the prober's study, one cut after another. It makes
/// way for every other long job, and goes on behind it.
class CutMeter : public Analysis<CutRequest, CutCost> {
    Q_OBJECT
public:
    struct Row {
        Cut cut;
        /// With neither a value nor a problem until it is measured.
        Outcome<CutCost> cost;
    };

    CutMeter(Document& document, DataSource& data, Prober& prober, TuningSettings& settings,
             Jobs& jobs);

    /// What the rows were measured with.
    const TuningOptions& options() const { return m_options; }
    /// A study that was out of date when a project brought it has no data to measure on.
    bool canMeasure() const { return m_prober.result() && m_prober.result()->dataset; }
    /// Another batch size or optimiser does it too, as a new head does.
    void measureAgain();
    /// Takes a project's costs for the study that the prober has just been given.
    void restore(const std::vector<std::optional<CutCost>>& costs);
    /// With nothing frozen, then one for each probe. Empty without a study.
    const std::vector<Row>& rows() const { return m_rows; }

private:
    void ended(const Outcome<ResultPtr>& outcome) override;
    void follow();
    void measureNext();

    Document& m_document;
    DataSource& m_data;
    Prober& m_prober;
    TuningSettings& m_settings;
    /// The job being queued is this object's own.
    bool m_isPosting = false;
    /// What the rows are of.
    Snapshot m_network;
    TuningOptions m_options;
    std::vector<Row> m_rows;
    /// The first that is not measured.
    size_t m_next = 0;
};

} // namespace moduscope
