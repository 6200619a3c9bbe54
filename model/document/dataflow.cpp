#include "model/document/dataflow.h"

#include <utility>

namespace moduscope {
namespace {

using DataflowPtr = std::shared_ptr<const DataflowResult>;

/// A failure costs only the shapes, and the graph may be what explains it.
std::shared_ptr<const DataflowResult::Run> runOn(const Network& network,
                                                 const DataSource::SampleReader& readSample,
                                                 const RunOptions& options,
                                                 const Progress& progress)
{
    auto run = std::make_shared<DataflowResult::Run>();
    try {
        if (const auto sample = readSample(network)) {
            run->sample = sample->description;
            run->shapes = siteShapes(network, sample->inputs, options, progress);
        }
    } catch (const Cancelled&) {
        throw;
    } catch (const std::exception& exception) {
        run->problem = Problem::from(exception);
    }
    return run;
}

} // namespace

Dataflow::Dataflow(Document& document, DataSource& data, Jobs& jobs)
    : m_document(document)
    , m_data(data)
    , m_jobs(jobs)
{
    connect(&document, &Document::opened, this, &Dataflow::reset);
    connect(&document, &Document::edited, this, &Dataflow::followEdit);
    connect(&document, &Document::editQueued, this, [this] {
        if (m_job.isRunning())
            invalidate(); // stops the pass, and starts it again behind the edit
    });
    connect(&data, &DataSource::sampleChanged, this, &Dataflow::forgetRun);
    connect(&data, &DataSource::runOptionsChanged, this, &Dataflow::forgetRun);
}

void Dataflow::setActive(bool active)
{
    m_isActive = active;
    if (!active)
        m_job.drop();
    else if (m_isStale && !m_job.isRunning())
        refresh();
}

void Dataflow::setScope(const FlowScope& scope)
{
    const Snapshot& network = m_document.network();
    if (!network || !network->isRunnable())
        return;
    const FlowScope shown = scopeShowing(*network, scope);
    if (std::exchange(m_scope, shown) != shown)
        invalidate();
}

void Dataflow::setShowReshapes(bool show)
{
    if (std::exchange(m_showsReshapes, show) != show)
        invalidate();
}

void Dataflow::reset()
{
    m_scope = {};
    m_result.reset();
    m_problem.reset();
    forgetRun();
    emit changed();
}

void Dataflow::followEdit()
{
    const Network& network = *m_document.network();
    if (!m_network || !m_network->computesSameAs(network))
        forgetRun();
    else if (&m_network->outline() != &network.outline())
        invalidate();
}

void Dataflow::forgetRun()
{
    m_run.reset();
    invalidate();
}

void Dataflow::invalidate()
{
    m_isStale = true;
    m_job.drop();
    if (m_isActive)
        refresh();
}

void Dataflow::refresh()
{
    m_network = m_document.network();
    if (!m_network || !m_network->isRunnable())
        return;
    m_scope = scopeShowing(*m_network, m_scope);
    const auto work = [network = m_network, known = m_run, reader = m_data.sampleReader(),
                       options = m_data.runOptions(), scope = m_scope,
                       reshapes = m_showsReshapes](const Progress& progress) {
        const auto run = known ? known : runOn(*network, reader, options, progress);
        return std::make_shared<const DataflowResult>(
            DataflowResult{network, flowGraph(*network, scope, run->shapes, reshapes), run});
    };
    m_job.start(m_jobs, Jobs::Lane::Quick, {}, work, [this](const Outcome<DataflowPtr>& outcome) {
        m_isStale = false;
        m_result = outcome.value.value_or(nullptr);
        m_run = m_result ? m_result->run : nullptr;
        m_problem = outcome.problem;
        emit changed();
    });
}

} // namespace moduscope
