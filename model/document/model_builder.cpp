#include "model/document/model_builder.h"

#include "model/document/convert.h"
#include "model/eval/architecture_choice.h"
#include "model/formats/open.h"

namespace moduscope {

ModelBuilder::ModelBuilder(Document& document, ProjectKeeper& project, ModuleSelection& selection,
                           DataSource& data, Jobs& jobs, Reporter& reporter)
    : m_document(document)
    , m_project(project)
    , m_selection(selection)
    , m_data(data)
    , m_jobs(jobs)
    , m_reporter(reporter)
{
    connect(&data, &DataSource::architectureAnswered, this, &ModelBuilder::answer);
    connect(&document, &Document::opened, this, [this] {
        if (m_project.isRebuilding())
            return;
        const auto& binding = m_document.network()->origin().binding;
        m_job.drop();
        m_recognition = {};
        m_architecture = binding ? binding->asked : Architecture();
        m_problem.reset();
        m_isAsked = false;
        m_isFromFile = true;
        m_afterSettling.clear();
        m_waitingData.clear();
        m_onRunnable = {};
        m_isRunning = applies() && !m_document.network()->hasProgram();
        if (applies())
            begin();
        emit changed();
    });
}

void ModelBuilder::open(const QString& path, const QString& key, const Architecture& architecture,
                        const Document::Callback& onOpened)
{
    const auto load = [file = toPath(path), key = key.toStdString(),
                       architecture](const Progress& progress) {
        Network network = openModelAt(file, key, progress);
        if (const BuildRequest request{architecture};
            usualExtent(network) == request.extent && isBuildCached(network, request))
            network = buildModel(network, request, progress);
        return Document::Opened{std::make_shared<const Network>(std::move(network))};
    };
    m_document.openWith(load, [this, architecture, onOpened] {
        m_architecture = architecture;
        m_isAsked = architecture != Architecture();
        m_isFromFile = false;
        if (onOpened)
            onOpened();
    });
}

bool ModelBuilder::applies() const
{
    const Snapshot& network = m_document.network();
    return network && network->origin().format != Format::Pt2
        && network->origin().format != Format::TorchScript;
}

void ModelBuilder::begin()
{
    const auto recognised = [this](const Outcome<Recognition>& outcome) {
        m_recognition = outcome.value.value_or(Recognition());
        const Network& open = *m_document.original();
        m_architecture = m_project.unbuilt().value_or(m_architecture);
        m_problem = m_project.buildProblem();
        if (m_problem)
            emit m_reporter.failed(*m_problem);
        const bool hasTree = open.origin().binding != nullptr;
        const bool hasMore = hasTree ? usualExtent(open) == BuildRequest::Extent::Graph
                                     : m_isAsked || !m_recognition.spec().empty();
        if (open.hasProgram() || m_problem || !hasMore)
            settle();
        else
            start(m_recognition.isConfigured() && !hasTree ? BuildRequest::Extent::Tree
                                                           : BuildRequest::Extent::Graph);
    };
    m_job.start(
        m_jobs, Jobs::Lane::Quick, {},
        [network = m_document.original()](const Progress&) { return recognise(unbound(*network)); },
        recognised);
}

void ModelBuilder::build(const Architecture& architecture)
{
    m_architecture = architecture;
    m_isAsked = true;
    m_isFromFile = false;
    start(BuildRequest::Extent::Graph);
}

void ModelBuilder::answer(const Answer& given, const Document::Callback& then)
{
    Architecture chosen = m_architecture;
    if (given.setting == Answer::Setting::Architecture)
        chosen.spec = given.value;
    else if (given.setting == Answer::Setting::Base)
        chosen.base = given.value;
    else if (given.setting == Answer::Setting::InputShape)
        chosen.inputShapes = {given.value};
    else
        std::ranges::copy(split(given.value, '\n'), std::back_inserter(chosen.arguments));
    build(chosen);
    if (then)
        whenSettled(then);
}

void ModelBuilder::start(BuildRequest::Extent extent)
{
    const auto work = [network = m_document.original(),
                       request = BuildRequest{m_architecture, extent, !m_isFromFile},
                       data = toPath(m_waitingData),
                       options = m_data.options()](const Progress& progress) {
        return std::make_shared<const Network>(
            buildForData(unbound(*network), request, data, options, progress));
    };
    const auto finished = [this, former = m_document.original()](const Outcome<Snapshot>& outcome) {
        if (outcome.value) {
            adopt(*outcome.value, former);
            return;
        }
        // Who only looks at the weights need not be stopped by what keeps them from running.
        m_problem = outcome.problem;
        if (m_problem && !m_isAsked && !m_onRunnable)
            emit m_reporter.done({}, {m_problem->message});
        else
            m_reporter.reportUnfinished(tr("Building the model"), outcome);
        settle();
    };
    m_problem.reset();
    m_isRunning = true;
    m_job.start(m_jobs, Jobs::Lane::Long, tr("Building the model"), work, finished);
    emit changed();
}

void ModelBuilder::adopt(const Snapshot& built, const Snapshot& former)
{
    const auto adopted = [this, built, paths = m_selection.paths(), current = m_selection.current(),
                          filter = m_selection.filter()] {
        if (m_document.original() != built) {
            settle();
            return;
        }
        m_architecture = built->origin().binding->asked;
        const auto isGone = [&](const QString& path) {
            return !built->outline().findNode(path.toStdString());
        };
        m_selection.setFilter(filter);
        if (!isGone(current) && std::ranges::none_of(paths, isGone))
            m_selection.select(paths, current);
        if (!built->hasProgram()
            && (m_onRunnable || usualExtent(*built) == BuildRequest::Extent::Graph))
            start(BuildRequest::Extent::Graph);
        else
            settle();
    };
    m_project.rebuild(built, former, adopted);
}

void ModelBuilder::settle()
{
    m_isRunning = false;
    emit changed();
    for (const Document::Callback& callback : std::exchange(m_afterSettling, {}))
        callback();
    if (m_onRunnable && m_document.network()->hasProgram()) {
        m_waitingData.clear();
        std::exchange(m_onRunnable, {})();
    }
}

void ModelBuilder::whenSettled(const Document::Callback& callback)
{
    if (m_isRunning)
        m_afterSettling.push_back(callback);
    else
        callback();
}

void ModelBuilder::whenRunnable(const QString& data, const Document::Callback& callback)
{
    if (!applies() || m_document.network()->hasProgram()) {
        callback();
        return;
    }
    m_waitingData = data;
    m_onRunnable = callback;
    if (m_problem)
        emit m_reporter.failed(*m_problem);
    else
        start(BuildRequest::Extent::Graph);
}

} // namespace moduscope
