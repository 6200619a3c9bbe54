#pragma once

#include "model/document/evaluator.h"
#include "model/eval/sweep.h"

#include <memory>
#include <optional>

namespace moduscope {

/// Runs one sensitivity sweep at a time, with the evaluator's cache and settings, and holds its
/// result as that grows. It edits nothing.
class Sweeper : public QObject {
    Q_OBJECT
public:
    Sweeper(Document& document, DataSource& data, Evaluator& evaluator, Jobs& jobs);

    /// On the model as it is once the edits asked for so far are made and the data is read.
    void start(const Step& step);
    bool isRunning() const { return m_job.isRunning(); }

    /// Null until the baseline has run, and after another model is opened.
    const std::shared_ptr<const Sweep>& result() const { return m_result; }
    const std::optional<Problem>& problem() const { return m_problem; }
    /// Whether the model's outputs, the data or the way of running have changed since.
    bool isStale() const { return m_result && !m_subject.isSameAs(m_evaluator.subject()); }

signals:
    void changed();

private:
    void startNow(const Step& step);
    void clear();

    DataSource& m_data;
    Evaluator& m_evaluator;
    Jobs& m_jobs;
    NewestJob m_job;
    /// Exists for as long as news of the sweep under way is wanted.
    std::shared_ptr<bool> m_ticket;
    Evaluator::Subject m_subject;
    std::shared_ptr<const Sweep> m_result;
    std::optional<Problem> m_problem;
};

} // namespace moduscope
