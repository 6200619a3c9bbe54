#include "model/document/health_check.h"

namespace moduscope {

HealthCheck::HealthCheck(Document& document, Jobs& jobs)
    : m_document(document)
    , m_jobs(jobs)
{
    connect(&document, &Document::opened, this, &HealthCheck::reset);
    connect(&document, &Document::edited, this, [this] {
        if (!m_network->computesSameAs(*m_document.network()))
            reset();
    });
}

void HealthCheck::start()
{
    run(tr("Checking the weights"));
}

void HealthCheck::reset()
{
    constexpr int64_t mostBytes = 500'000'000;
    constexpr size_t mostTensors = 20'000;
    m_job.drop();
    m_network = m_document.network();
    m_findings.reset();
    m_problem.reset();
    if (m_network->tensorCount() <= mostTensors && m_network->byteCount() <= mostBytes)
        run({});
    else
        emit changed();
}

void HealthCheck::run(const QString& title)
{
    m_job.start(
        m_jobs, Jobs::Lane::Long, title,
        [network = m_network](const Progress& progress) { return checkHealth(*network, progress); },
        [this](Outcome<std::vector<Finding>> outcome) {
            m_findings = std::move(outcome.value);
            m_problem = std::move(outcome.problem);
            emit changed();
        });
    emit changed();
}

} // namespace moduscope
