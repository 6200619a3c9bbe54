#pragma once

#include "model/document/analysis.h"
#include "model/document/evaluator.h"
#include "model/document/scratch_folder.h"
#include "model/document/tuning_settings.h"
#include "model/tuning/probe.h"

namespace moduscope {

/// Layer probes, finished for display.
struct ProbeResult {
    /// Sorts the matrices, so it is for a worker.
    ProbeResult(ProbeStudy fitted, std::shared_ptr<const Dataset> probed, Recipe installing);

    /// Its head's tensors are in the file that `install` reads.
    ProbeStudy study;
    /// By probe.
    std::vector<IndexedMatrixPtr> matrices;
    /// The data as it was probed, with classes of its own. Null for a study that was out of date
    /// when a project brought it.
    std::shared_ptr<const Dataset> dataset;
    /// The steps that make a probe the model's head. Empty if none can be.
    Recipe install;
};
using ProbeResultPtr = std::shared_ptr<const ProbeResult>;

struct ProbeRequest {
    History history;
    std::shared_ptr<const Dataset> dataset;
    DataOptions dataOptions;
    ProbeOptions options;
    DecisionBook decisions;
    std::filesystem::path headFile;
};

/// Fits one study of layer probes at a time, and makes the edits that follow from it.
class Prober : public Analysis<ProbeRequest, ProbeResult> {
    Q_OBJECT
public:
    Prober(Document& document, DataSource& data, Evaluator& evaluator, TuningSettings& settings,
           Jobs& jobs, Reporter& reporter, ScratchFolder& scratch);

    /// Whether there is data with labels. They need not be the model's classes.
    bool canStart() const;
    /// On the model as it is once the edits asked for so far are made. With no selector, the stages
    /// are chosen.
    void start(const QString& selector);
    /// Takes a project's study, which may be null.
    void restore(const ProbeResultPtr& result);
    /// Freezing and a new classifier change no features, so they leave a study as it is.
    QString whyStale() const override;

    // These need a result, and are ordinary edits.
    void freezeUpTo(const Cut& cut);
    void giveNewHead();
    void installHead() { m_document.apply(result()->install); }

private:
    void ended(const Outcome<ResultPtr>& outcome) override;
    ProbeRequest presentRequest() const;
    void followEdits();

    Document& m_document;
    DataSource& m_data;
    Evaluator& m_evaluator;
    TuningSettings& m_settings;
    Reporter& m_reporter;
    ScratchFolder& m_scratch;
    bool m_hasSameFeatures = true;
};

} // namespace moduscope
