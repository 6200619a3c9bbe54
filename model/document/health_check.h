#pragma once

#include "model/document/document.h"
#include "model/inspect/health.h"

namespace moduscope {

/// The health list of the open model. A small model is checked whenever its values change, and a
/// large one on request.
class HealthCheck : public QObject {
    Q_OBJECT

public:
    HealthCheck(Document& document, Jobs& jobs);

    void start();
    bool isRunning() const { return m_job.isRunning(); }
    /// Nothing until the model, as it is now, has been checked.
    const std::optional<std::vector<Finding>>& findings() const { return m_findings; }
    const std::optional<Problem>& problem() const { return m_problem; }

signals:
    void changed();

private:
    void reset();
    void run(const QString& title);

    Document& m_document;
    Jobs& m_jobs;
    NewestJob m_job;
    Snapshot m_network;
    std::optional<std::vector<Finding>> m_findings;
    std::optional<Problem> m_problem;
};

} // namespace moduscope
