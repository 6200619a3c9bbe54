#include "model/document/sweeper.h"

namespace moduscope {

namespace {

Sweeper::ResultPtr sweepOf(const SweepRequest& request, const Progress& progress)
{
    return std::make_shared<Sweep>(
        sweepModules(*request.subject.network,
                     *correctedData(request.subject.decisions, request.subject.dataset, progress),
                     request.step, request.options, progress,
                     [&](const Sweep& soFar) { request.report(std::make_shared<Sweep>(soFar)); }));
}

} // namespace

Sweeper::Sweeper(Document& document, DataSource& data, Evaluator& evaluator, Jobs& jobs)
    : Analysis(jobs, sweepOf, Jobs::Lane::Long, OnFailure::Keep)
    , m_data(data)
    , m_evaluator(evaluator)
{
    connect(&document, &Document::opened, this, &Sweeper::clear);
    connect(&evaluator, &Evaluator::stateChanged, this, &Sweeper::changed);
    connect(&evaluator, &Evaluator::settingsChanged, this, &Sweeper::changed);
}

void Sweeper::start(const Step& step)
{
    m_data.afterChanges([this, step] {
        if (!m_evaluator.canStart())
            return;
        clear();
        run({m_evaluator.subject(), step, m_evaluator.options(),
             relay<ResultPtr>([this](const ResultPtr& soFar) { setResult(soFar); })},
            tr("Sweeping"));
    });
}

void Sweeper::restore(const ResultPtr& sweep, bool isCurrent)
{
    adopt({isCurrent ? m_evaluator.subject() : Evaluator::Subject()}, sweep);
}

QString Sweeper::whyStale() const
{
    return result() ? m_evaluator.whyStale(basis().subject) : QString();
}

} // namespace moduscope
