#include "model/document/project_keeper.h"

#include "model/document/convert.h"

#include <QFileInfo>

#include <algorithm>

namespace moduscope {

ProjectKeeper::ProjectKeeper(Document& document, DataSource& data, HookRunner& pins,
                             Evaluator& evaluator, Reporter& reporter, ScratchFolder& scratch)
    : m_document(document)
    , m_data(data)
    , m_pins(pins)
    , m_evaluator(evaluator)
    , m_reporter(reporter)
    , m_scratch(scratch)
{
    connect(&document, &Document::opened, this, [this] { setProject({}, {}); });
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
}

ProjectState ProjectKeeper::state() const
{
    const auto& dataset = m_data.dataset();
    return {.history = m_document.history(),
            .pins = m_pins.request().hooks,
            .pinBudget = m_pins.request().budget,
            .data = dataset ? DataSettings{dataset->path(), m_data.options()} : m_unreadData,
            .run = m_data.runOptions(),
            .isExact = m_evaluator.isExact(),
            .runs = m_evaluator.runs(),
            .reviewed = m_evaluator.result()};
}

ProjectKeeper::Outline ProjectKeeper::outline() const
{
    const ProjectState now = state();
    Outline result{now.history.recipe(), now.pins, now.data, now.run, now.isExact};
    for (const RunPtr& run : now.runs)
        result.runs.push_back(run->number);
    return result;
}

bool ProjectKeeper::hasUnsavedChanges() const
{
    return m_path.isEmpty() ? m_document.hasUnsavedEdits()
                            : m_document.hasQueuedEdits() || m_saved != outline();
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

void ProjectKeeper::restore(const Source& source, const std::function<void(const Project&)>& then,
                            const Document::Callback& onFailed)
{
    const auto result = std::make_shared<std::pair<Project, RestoredProject>>();
    const auto work = [source, result](const Progress& progress) {
        auto& [project, restored] = *result;
        project = source(progress);
        restored = restoreProject(project, progress);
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
    // The project may come from a machine with other devices.
    const bool hasDevice = std::ranges::count(m_data.devices(), state.run.device) > 0;
    m_data.setRunOptions(
        {hasDevice ? state.run.device : m_data.runOptions().device, state.run.precision});
    m_evaluator.setExact(state.isExact);
    m_evaluator.replaceRuns(state.runs, state.reviewed);
    m_data.adopt(restored.dataset, state.data.options);
    if (!restored.dataset)
        m_unreadData = state.data;
    m_pins.setRequest({state.pins, m_pins.request().target, state.pinBudget});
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
