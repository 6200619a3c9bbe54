#pragma once

#include "model/document/evaluator.h"
#include "model/document/scratch_folder.h"
#include "model/tuning/probe.h"

namespace moduscope {

/// Layer probes, finished for display.
struct ProbeResult {
    ProbeStudy study;
    /// By probe.
    std::vector<IndexedMatrixPtr> matrices;
    /// The data as it was probed, with classes of its own.
    std::shared_ptr<const Dataset> dataset;
};
using ProbeResultPtr = std::shared_ptr<const ProbeResult>;

/// Fits one study of layer probes at a time, and makes the edits that follow from it.
class Prober : public QObject {
    Q_OBJECT
public:
    Prober(Document& document, DataSource& data, Evaluator& evaluator, Jobs& jobs,
           Reporter& reporter, ScratchFolder& scratch);

    /// Whether there is data with labels. They need not be the model's classes.
    bool canStart() const;
    void setSplit(const SplitOptions& split);
    /// On the model as it is once the edits asked for so far are made. With no selector, the stages
    /// are chosen.
    void start(const QString& selector);
    bool isRunning() const { return m_job.isRunning(); }

    /// The last study that was finished. Null before the first, and after another model is opened.
    const ProbeResultPtr& result() const { return m_result; }
    /// Why the last study failed.
    const std::optional<Problem>& problem() const { return m_problem; }
    /// As "the data has changed"; empty if it holds. Freezing and a new classifier change no
    /// features, so they leave it as it is.
    QString whyStale() const;

    // These need a result, and are ordinary edits.
    void freezeUpTo(const Cut& cut);
    void giveNewHead();
    void installHead();

signals:
    void resultChanged();
    /// Anything else may have changed.
    void stateChanged();

private:
    /// All that a study depends on.
    struct Basis {
        History history;
        std::shared_ptr<const Dataset> dataset;
        DataOptions dataOptions;
        RunOptions run;
        SplitOptions split;
    };

    void startNow(const QString& selector);
    void followEdits();

    Document& m_document;
    DataSource& m_data;
    Evaluator& m_evaluator;
    Jobs& m_jobs;
    Reporter& m_reporter;
    ScratchFolder& m_scratch;
    NewestJob m_job;
    NewestJob m_installing;
    SplitOptions m_split;
    ProbeResultPtr m_result;
    /// That of `m_result`.
    Basis m_basis;
    bool m_hasSameFeatures = true;
    std::optional<Problem> m_problem;
};

} // namespace moduscope
