#include "model/document/sweeper.h"

namespace moduscope {

Sweeper::Sweeper(Document& document, DataSource& data, Evaluator& evaluator, Jobs& jobs)
    : m_data(data)
    , m_evaluator(evaluator)
    , m_jobs(jobs)
{
    connect(&document, &Document::opened, this, [this] {
        clear();
        emit changed();
    });
}

void Sweeper::clear()
{
    m_job.drop();
    m_ticket.reset();
    m_subject = {};
    m_result.reset();
    m_problem.reset();
}

void Sweeper::start(const Step& step)
{
    m_data.afterChanges([this, step] {
        if (m_evaluator.canStart())
            startNow(step);
    });
}

void Sweeper::startNow(const Step& step)
{
    clear();
    m_subject = m_evaluator.subject();
    m_ticket = std::make_shared<bool>();
    // By way of `jobs`, which outlives its workers, as this object need not.
    const auto pass = [this, jobs = &m_jobs, ticket = std::weak_ptr(m_ticket)](const Sweep& sweep) {
        QMetaObject::invokeMethod(jobs, [this, ticket, copy = std::make_shared<Sweep>(sweep)] {
            if (ticket.expired())
                return;
            m_result = copy;
            emit changed();
        });
    };
    const auto work = [subject = m_subject, step, options = m_evaluator.options(),
                       pass](const Progress& progress) {
        sweepModules(*subject.network, *subject.dataset, step, options, progress, pass);
        return true;
    };
    m_job.start(m_jobs, Jobs::Lane::Long, tr("Sweeping"), work,
                [this](const Outcome<bool>& outcome) {
                    m_problem = outcome.problem;
                    emit changed();
                });
    emit changed();
}

} // namespace moduscope
