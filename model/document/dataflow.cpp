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

DataflowPtr dataflowOf(const DataflowRequest& request, const Progress& progress)
{
    const auto& [network, readSample, options] = request.pass;
    const auto run = request.known ? request.known : runOn(*network, readSample, options, progress);
    return std::make_shared<const DataflowResult>(DataflowResult{
        network,
        flowGraph(*network, request.scope, run->shapes, request.showsReshapes, request.opened),
        run});
}

} // namespace

Dataflow::Dataflow(Document& document, DataSource& data, ModuleSelection& selection, Jobs& jobs)
    : Analysis(jobs, dataflowOf)
    , m_document(document)
    , m_data(data)
    , m_selection(selection)
{
    connect(&document, &Document::opened, this, [this] {
        m_scope = {};
        m_opened.clear();
        clear();
        forgetRun();
    });
    connect(&document, &Document::edited, this, &Dataflow::followEdit);
    connect(&document, &Document::editQueued, this, &Dataflow::makeWay);
    connect(&data, &DataSource::sampleChanged, this, &Dataflow::forgetRun);
    connect(&data, &DataSource::runOptionsChanged, this, &Dataflow::forgetRun);
    connect(&selection, &ModuleSelection::filterChanged, this, [this] {
        if (asked().showsReshapes != m_selection.showsReshapes())
            invalidate();
    });
}

void Dataflow::setActive(bool active)
{
    m_isActive = active;
    if (!active)
        stop();
    else if (m_needsRun && !isRunning())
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

void Dataflow::setOpened(std::set<std::string> paths)
{
    if (paths == m_opened)
        return;
    m_opened = std::move(paths);
    invalidate();
}

void Dataflow::ended(const Outcome<ResultPtr>& /*outcome*/)
{
    m_needsRun = false;
    m_run = result() ? result()->run : nullptr;
}

void Dataflow::followEdit()
{
    const Network& network = *m_document.network();
    const Snapshot& last = asked().pass.network;
    if (!last || !last->computesSameAs(network))
        forgetRun();
    else if (&last->outline() != &network.outline())
        invalidate();
}

void Dataflow::forgetRun()
{
    m_run.reset();
    invalidate();
}

void Dataflow::invalidate()
{
    m_needsRun = true;
    stop();
    if (m_isActive)
        refresh();
}

void Dataflow::refresh()
{
    const DataSource::Pass pass = m_data.pass();
    if (!pass.network || !pass.network->isRunnable())
        return;
    m_scope = scopeShowing(*pass.network, m_scope);
    run({pass, m_run, m_scope, m_opened, m_selection.showsReshapes()});
}

} // namespace moduscope
