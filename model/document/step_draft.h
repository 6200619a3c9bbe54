#pragma once

#include "model/document/data_source.h"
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

/// Applies a step to a copy of the open model, then runs both on the current sample. It follows
/// edits and the sample until it is stopped.
class StepDraft : public QObject {
    Q_OBJECT
public:
    /// The second half of a draft.
    struct Outputs {
        /// Empty if there is no sample.
        QString sample;
        OutputChange change;
    };

    StepDraft(Document& document, DataSource& data, Jobs& jobs);

    /// Starts after a pause, in which a newer request can take its place.
    void request(const Step& step);
    /// Skips the pause.
    void hurry();
    /// Skips the pause, and tries the step however much memory that takes.
    void insist();
    void stop();

    /// Whether result() and problem() are still those of an older request.
    bool isPending() const { return m_soon.isActive() || m_applying.isRunning(); }
    /// Null if the step fails.
    const std::shared_ptr<const DraftResult>& result() const { return m_result; }
    const std::optional<Problem>& problem() const { return m_problem; }

    bool isComparing() const { return m_comparing.isRunning(); }
    /// Neither a value nor a problem if the outputs cannot differ, or the model cannot run.
    const Outcome<Outputs>& outputs() const { return m_outputs; }

signals:
    /// Another result or problem, or none.
    void resultChanged();
    /// That, or any other news.
    void changed();

private:
    /// The unedited model's pass, which is made once for all requests.
    struct Baseline;

    void apply();
    void compare();
    void followSample();

    Document& m_document;
    DataSource& m_data;
    Jobs& m_jobs;
    QTimer m_soon;
    NewestJob m_applying;
    NewestJob m_comparing;
    std::optional<Step> m_step;
    bool m_insists = false;
    std::shared_ptr<const DraftResult> m_result;
    std::optional<Problem> m_problem;
    Outcome<Outputs> m_outputs;
    std::shared_ptr<Baseline> m_baseline;
};

} // namespace moduscope
