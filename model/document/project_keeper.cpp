#include "model/document/project_keeper.h"

#include "model/document/convert.h"

#include <QFileInfo>

#include <algorithm>

namespace moduscope {

ProjectKeeper::ProjectKeeper(Document& document, DataSource& data, HookRunner& pins,
                             Evaluator& evaluator, StudySet& studies, Reporter& reporter,
                             ScratchFolder& scratch)
    : m_document(document)
    , m_data(data)
    , m_pins(pins)
    , m_evaluator(evaluator)
    , m_studies(studies)
    , m_reporter(reporter)
    , m_scratch(scratch)
{
    connect(&document, &Document::opened, this, [this] {
        m_unbuilt.reset();
        m_buildProblem.reset();
        if (!m_isRebuilding)
            setProject({}, {});
    });
    connect(&data, &DataSource::datasetChanged, this, [this] {
        m_unreadData = {};
        emit changed();
    });
    connect(&document, &Document::edited, this, &ProjectKeeper::changed);
    connect(&document.undoStack(), &QUndoStack::cleanChanged, this, &ProjectKeeper::changed);
    connect(&data, &DataSource::runOptionsChanged, this, &ProjectKeeper::changed);
    connect(&pins, &HookRunner::requestChanged, this, &ProjectKeeper::changed);
    connect(&evaluator, &Evaluator::runsChanged, this, &ProjectKeeper::changed);
    connect(&evaluator, &Evaluator::settingsChanged, this, &ProjectKeeper::changed);
    connect(&studies.settings, &TuningSettings::changed, this, &ProjectKeeper::changed);
    for (const AnalysisBase* study : std::initializer_list<const AnalysisBase*>{
             &studies.prober, &studies.costs, &studies.tuner, &studies.sweeper})
        connect(study, &AnalysisBase::resultChanged, this, &ProjectKeeper::changed);
}

ProjectState ProjectKeeper::state() const
{
    const auto& dataset = m_data.dataset();
    const auto& [settings, prober, meter, tuner, sweeper] = m_studies;
    std::vector<std::optional<CutCost>> costs;
    for (const CutMeter::Row& row : meter.rows())
        costs.push_back(row.cost.value);
    std::vector<RunPtr> runs;
    std::ranges::transform(m_evaluator.runs(), std::back_inserter(runs), uncorrected);
    return {.history = m_document.history(),
            .unbuilt = m_unbuilt,
            .pins = m_pins.request().hooks,
            .pinBudget = m_pins.request().budget,
            .data = dataset ? DataSettings{dataset->path(), m_data.options()} : m_unreadData,
            .run = m_data.runOptions(),
            .isExact = m_evaluator.isExact(),
            .runs = runs,
            .reviewed = uncorrected(m_evaluator.result()),
            .decisions = m_evaluator.decisions(),
            .dataset = dataset,
            .tuning = settings.values(),
            .probes = prober.result(),
            .areProbesCurrent = prober.result() && prober.whyStale().isEmpty(),
            .costs = costs,
            .sweep = sweeper.result(),
            .isSweepCurrent = sweeper.result() && sweeper.whyStale().isEmpty(),
            .trials = tuner.trials()};
}

ProjectKeeper::Outline ProjectKeeper::outline() const
{
    const ProjectState now = state();
    Outline result{now.history.recipe(),
                   now.pins,
                   now.data,
                   now.run,
                   now.isExact,
                   {},
                   now.decisions,
                   now.tuning,
                   m_studies.prober.serial(),
                   m_studies.sweeper.serial()};
    for (const RunPtr& run : now.runs)
        result.runs.push_back(run->number);
    return result;
}

UnsavedWork ProjectKeeper::unsavedWork(Departure departure) const
{
    const auto& [settings, prober, meter, tuner, sweeper] = m_studies;
    const auto add = [](QStringList& phrases, bool applies, const QString& phrase) {
        if (applies)
            phrases.append(phrase);
    };
    UnsavedWork work;
    add(work.underWay, m_evaluator.running() == Evaluator::Kind::Kept,
        tr("the evaluation under way"));
    add(work.underWay, prober.isRunning(), tr("the probing under way"));
    add(work.underWay, tuner.isRunning(), tr("the trial under way"));
    add(work.underWay, sweeper.isRunning(), tr("the sweep under way"));
    add(work.underWay, departure == Departure::Quit && m_document.isWriting(),
        tr("the file that is being written"));
    if (departure == Departure::Reload)
        return work;
    if (!m_path.isEmpty()) {
        work.hasChanges = m_document.hasQueuedEdits() || m_saved != outline();
        return work;
    }

    // The demo evaluates itself, and can do so again.
    const auto isWork = [this](const RunPtr& run) {
        return !run->network || !run->steps.isEmpty() || run->isTrial()
            || !m_scratch.isOfDemo(run->network->origin().path)
            || !m_scratch.isOfDemo(run->data.path);
    };
    const std::vector<RunPtr>& runs = m_evaluator.runs();
    const auto unkept = std::ranges::count_if(tuner.trials(), [this](const TuningTrial& trial) {
        return !m_evaluator.isInModel(*trial.run);
    });
    work.hasChanges = m_document.hasUnsavedEdits();
    add(work.results, departure >= Departure::OtherProject && std::ranges::any_of(runs, isWork),
        toQt(counted(std::ssize(runs), "run")));
    add(work.results, departure >= Departure::OtherProject && !m_evaluator.decisions().empty(),
        tr("the reviewed labels"));
    add(work.results, prober.result() != nullptr, tr("the layer probes"));
    add(work.results, unkept > 0, tr("the weights of %1").arg(toQt(counted(unkept, "trial"))));
    add(work.results, sweeper.result() && !sweeper.isRunning(), tr("the sweep"));
    return work;
}

void ProjectKeeper::setProject(const QString& path, std::optional<Outline> saved)
{
    m_path = path;
    m_saved = std::move(saved);
    emit changed();
}

void ProjectKeeper::open(const Request& request)
{
    const auto missing = std::make_shared<QString>();
    const auto source = [request, missing,
                         folder = m_scratch.newFile("project", {})](const Progress& progress) {
        Project project = loadProject(toPath(request.path), folder, progress);
        if (!request.model.isEmpty())
            project.model = toPath(request.model);
        if (std::error_code ignored; !std::filesystem::exists(project.model, ignored)) {
            *missing = fromPath(project.model);
            fail("The project's model is no longer at ", project.model.string(), '.');
        }
        return project;
    };
    const auto opened = [this, request](const Project& project) {
        const QString path = QFileInfo(request.path).absoluteFilePath();
        if (request.isAutosave) {
            m_document.undoStack().resetClean();
            setProject(fromPath(project.savedAs), {});
        } else {
            m_document.undoStack().setClean();
            // A model that was found elsewhere is a change, as is a step that was switched off.
            Outline saved = outline();
            saved.recipe = project.recipe;
            setProject(path, request.model.isEmpty() ? std::optional(saved) : std::nullopt);
            emit used(path);
        }
        if (request.onOpened)
            request.onOpened();
    };
    restore(source, opened, [this, request, missing] {
        if (!missing->isEmpty())
            emit modelMissing(request, *missing);
    });
}

void ProjectKeeper::reload()
{
    m_document.afterEdits([this] {
        // The opening would queue behind these, and so lose them.
        if (m_document.hasQueuedEdits()) {
            reload();
            return;
        }
        restore([now = state()](const Progress&) { return projectOf(now); },
                [this, path = m_path](const Project&) { setProject(path, {}); });
    });
}

void ProjectKeeper::rebuild(const Snapshot& built, const Snapshot& former,
                            const Document::Callback& then)
{
    m_document.afterEdits([this, built, former, then] {
        if (m_document.original() != former)
            return;
        if (m_document.hasQueuedRequests()) {
            rebuild(built, former, then);
            return;
        }
        const auto end = [this, then] {
            m_isRebuilding = false;
            emit changed();
            then();
        };
        const auto adopted = [this, end,
                              wasClean = m_document.undoStack().isClean()](const Project&) {
            wasClean ? m_document.undoStack().setClean() : m_document.undoStack().resetClean();
            end();
        };
        m_isRebuilding = true;
        restore([now = state()](const Progress&) { return projectOf(now, "unused"); }, adopted, end,
                built);
    });
}

void ProjectKeeper::restore(const Source& source, const std::function<void(const Project&)>& then,
                            const Document::Callback& onFailed, const Snapshot& built)
{
    const auto result = std::make_shared<std::pair<Project, RestoredProject>>();
    const auto work = [source, result, built](const Progress& progress) {
        auto& [project, restored] = *result;
        project = source(progress);
        restored = restoreProject(project, progress, built);
        return Document::Opened{restored.state.history.original, std::move(restored.revision)};
    };
    m_document.openWith(
        work,
        [this, result, then] {
            adopt(result->second);
            then(result->first);
        },
        onFailed);
}

void ProjectKeeper::adopt(const RestoredProject& restored)
{
    const ProjectState& state = restored.state;
    m_unbuilt = state.unbuilt;
    m_buildProblem = restored.buildProblem;
    // The project may come from a machine with other devices.
    const bool hasDevice = std::ranges::count(m_data.devices(), state.run.device) > 0;
    m_data.setRunOptions(
        {hasDevice ? state.run.device : m_data.runOptions().device, state.run.precision});
    m_evaluator.setExact(state.isExact);
    m_evaluator.replaceRuns(state.runs, state.reviewed, state.decisions);
    m_data.adopt(state.dataset, state.data.options);
    if (!state.dataset)
        m_unreadData = state.data;
    m_pins.setRequest({state.pins, m_pins.request().target, state.pinBudget});
    m_studies.settings.set(state.tuning);
    m_studies.prober.restore(state.probes);
    m_studies.costs.restore(state.costs);
    m_studies.sweeper.restore(state.sweep, state.isSweepCurrent);
    m_studies.tuner.restore(state.trials);
}

void ProjectKeeper::save(const QString& path, const Document::Callback& onSaved)
{
    const auto prepare = [this, path = QFileInfo(path).absoluteFilePath(), onSaved] {
        const auto write = [now = state(), file = toPath(path),
                            folder = m_scratch.path()](const Progress& progress) {
            saveProject(projectOf(now), file, {.folder = folder}, progress);
        };
        const auto written = [this, path, saved = outline(), onSaved] {
            setProject(path, saved);
            emit used(path);
            if (onSaved)
                onSaved();
        };
        return Document::Saving{write, tr("Saved the project %1.").arg(QFileInfo(path).fileName()),
                                written};
    };
    m_document.saveWith(prepare);
}

} // namespace moduscope
