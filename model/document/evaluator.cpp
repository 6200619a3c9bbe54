#include "model/document/evaluator.h"

#include "model/document/convert.h"

namespace moduscope {

Evaluator::Evaluator(Document& document, DataSource& data, Jobs& jobs, Reporter& reporter)
    : m_document(document)
    , m_data(data)
    , m_jobs(jobs)
    , m_reporter(reporter)
{
    connect(&document, &Document::opened, this, [this] {
        m_job.drop();
        m_result.reset();
        emit resultChanged();
        emit stateChanged();
    });
    connect(&document, &Document::edited, this, &Evaluator::stateChanged);
    connect(&data, &DataSource::datasetChanged, this, &Evaluator::stateChanged);
    connect(&data, &DataSource::runOptionsChanged, this, &Evaluator::stateChanged);
}

void Evaluator::start()
{
    using Result = std::shared_ptr<const EvaluationResult>;
    m_document.afterEdits([this] {
        if (!m_data.dataset())
            return;
        const auto work = [network = m_document.network(), data = m_data.dataset(),
                           run = m_data.runOptions()](const Progress& progress) -> Result {
            Evaluation evaluation = evaluate(*network, *data, run, 0, progress);
            Report report(evaluation.matrix);
            return std::make_shared<EvaluationResult>(
                EvaluationResult{std::move(evaluation), std::move(report), network, data});
        };
        m_job.start(m_jobs, Jobs::Lane::Long, tr("Evaluating"), work,
                    [this](const Outcome<Result>& outcome) {
                        if (outcome.value) {
                            m_result = *outcome.value;
                            emit resultChanged();
                            emit m_reporter.done(toQt(m_result->evaluation.summary()), {});
                        } else {
                            m_reporter.reportUnfinished(tr("The evaluation"), outcome);
                        }
                        emit stateChanged();
                    });
        emit stateChanged();
    });
}

bool Evaluator::isStale() const
{
    return m_result
        && (m_result->dataset != m_data.dataset()
            || m_result->evaluation.run.precision != m_data.runOptions().precision
            || !m_result->network->computesSameAs(*m_document.network()));
}

} // namespace moduscope
