#pragma once

#include "model/document/analysis.h"
#include "model/document/data_source.h"
#include "model/document/words.h"
#include "model/inspect/changes.h"

#include <QTimer>

namespace moduscope {

/// What a step would do to the open model.
struct DraftResult {
    struct Size {
        ParameterCount count;
        int64_t bytes = 0;
    };

    /// What it was tried on, and what `touched` is indexed by.
    Snapshot network;
    Touched touched;
    /// Null if the step reaches so much memory that it was not tried unasked.
    AppliedStepPtr applied;
    Size before;
    Size after;
    int64_t selectedBytes = 0;
};

struct DraftRequest {
    Snapshot network;
    Step step;
    /// It is tried however much memory that takes.
    bool insists = false;
};

/// The second half of a draft: what the step does to the outputs.
struct DraftOutputs {
    /// Empty if there is no sample.
    QString sample;
    OutputChange change;
};

struct DraftComparison {
    /// The unedited model's pass, which is made once for all requests.
    struct Before;

    AppliedStepPtr step;
    DataSource::Pass pass;
    std::shared_ptr<Before> before;
    /// May be null.
    Words::ResultPtr words;
};

/// Applies a step to a copy of the open model, then runs both on the current sample. It follows
/// edits and the sample until it is abandoned.
class StepDraft : public Analysis<DraftRequest, DraftResult> {
    Q_OBJECT
public:
    StepDraft(Document& document, DataSource& data, const Words& words, Jobs& jobs);

    /// Starts after a pause, in which a newer request can take its place.
    void request(const Step& step);
    /// Skips the pause.
    void hurry();
    /// Skips the pause, and tries the step however much memory that takes.
    void insist();
    void abandon();
    /// Whether result() and problem() are still those of an older request.
    bool isPending() const { return m_soon.isActive() || isRunning(); }
    /// Empty if the outputs cannot differ, or the model cannot run.
    const Analysis<DraftComparison, DraftOutputs>& outputs() const { return m_outputs; }

private:
    void ended(const Outcome<ResultPtr>& outcome) override;
    void apply();
    void compare();
    void followSample();

    Document& m_document;
    DataSource& m_data;
    const Words& m_words;
    QTimer m_soon;
    std::optional<Step> m_step;
    bool m_insists = false;
    Analysis<DraftComparison, DraftOutputs> m_outputs;
    std::shared_ptr<DraftComparison::Before> m_before;
};

} // namespace moduscope
