#include "model/document/project_state.h"

#include "model/data/fingerprint.h"
#include "model/document/convert.h"
#include "model/formats/open.h"
#include "model/import/building.h"
#include "model/inspect/fingerprint.h"

#include <algorithm>

namespace moduscope {
namespace {

static_assert(int(Pin::Role::Gradient) == int(Hook::Role::Gradient));

const Snapshot& networkAfter(const History& history, size_t steps)
{
    return steps == 0 ? history.original : history.steps[steps - 1]->after;
}

ProjectRun storedRun(const RunPtr& run, const History& history)
{
    const PredictionRequest& files = run->files;
    ProjectRun stored{.number = run->number,
                      .evaluation = {run, &run->evaluation},
                      .model = run->model.toStdString(),
                      .steps = fromQt(run->steps),
                      .trial = run->trial.toStdString(),
                      .bytes = run->bytes,
                      .data = run->data,
                      .dataFingerprint = run->dataFingerprint,
                      .predictionFiles = {toPath(files.path), toPath(files.predicted),
                                          toPath(files.labels), toPath(files.labelMap)}};
    if (!run->network || run->isNetworkLost)
        return stored;
    for (size_t steps = 0; steps <= history.applied && !stored.isKept; ++steps) {
        if (!networkAfter(history, steps)->computesSameAs(*run->network))
            continue;
        stored.stepsBefore = steps;
        stored.isKept = steps < history.applied && run->isKeptBy(history.steps[steps]->step);
    }
    return stored;
}

Studies studiesOf(const ProjectState& state)
{
    Studies studies{.settings = {.optimiser = state.tuning.optimiser,
                                 .batchSize = state.tuning.batchSize,
                                 .split = state.tuning.split},
                    .areProbesCurrent = state.areProbesCurrent,
                    .costs = state.costs,
                    .sweep = state.sweep,
                    .isSweepCurrent = state.isSweepCurrent};
    if (state.areProbesCurrent || state.isSweepCurrent)
        studies.dataFingerprint = fingerprintOf(*state.dataset);
    if (state.probes) {
        studies.probes = {state.probes, &state.probes->study};
        studies.install = state.probes->install;
    }
    for (const auto& [run, tuning, keep] : state.trials)
        studies.trials.push_back({run->number, tuning, keep});
    return studies;
}

class Restorer {
public:
    Restorer(Project& project, const Progress& progress)
        : m_project(project)
        , m_progress(progress)
    {
    }

    RestoredProject restore(const Snapshot& built) &&
    {
        ProjectState& state = m_result.state;
        if (built)
            state.history = {built};
        else
            openModel();
        replay();
        for (const auto& [path, role] : m_project.pins)
            state.pins.push_back({toQt(path), Hook::Role(role)});
        state.pinBudget = m_project.pinBudget;
        state.data = m_project.data;
        state.run = m_project.run;
        state.isExact = m_project.isExact;
        state.decisions = m_project.decisions;
        state.dataset = dataset(m_project.data, *state.history.reader());
        for (ProjectRun& stored : m_project.runs) {
            state.runs.push_back(run(stored));
            stored.evaluation.reset();
            if (stored.number == m_project.reviewed)
                state.reviewed = state.runs.back();
        }
        m_project.runs.clear();
        restoreStudies();
        return std::move(m_result);
    }

private:
    void warn(std::string text) { m_result.revision.warnings.push_back(std::move(text)); }

    void openModel()
    {
        Network network = openModelAt(m_project.model, m_project.key, m_progress);
        const std::optional<std::string> change = m_project.adaptTo(network);
        try {
            if (const auto& architecture = m_project.architecture)
                network = buildModel(
                    network, {*architecture, extentFor(network), /*isTrusted=*/false}, m_progress);
        } catch (const Error& error) {
            m_result.state.unbuilt = m_project.architecture;
            m_result.buildProblem = Problem::from(error);
        }
        m_result.state.history = {std::make_shared<const Network>(std::move(network))};
        m_isSameModel = !change && !m_result.buildProblem;
        if (change)
            warn(*change);
    }

    BuildRequest::Extent extentFor(const Network& weights) const
    {
        // The rest is built in the background, unless the data or the steps cannot wait for that.
        const auto needsGraph = [](const Step& step) {
            return transformNamed(step.op).needsProgram;
        };
        return !m_project.data.path.empty() || std::ranges::any_of(m_project.recipe, needsGraph)
                || !recognise(weights).isConfigured()
                || isBuildCached(weights, {m_project.architecture.value()})
            ? BuildRequest::Extent::Graph
            : BuildRequest::Extent::Tree;
    }

    void replay()
    {
        History& history = m_result.state.history;
        m_areSameSteps = m_isSameModel;
        for (Step& stored : m_project.recipe) {
            Step step = stored;
            try {
                history.append(runStep(history.network(), step, m_progress));
                stored = history.steps.back()->step; // as an upgrade has left it
            } catch (const Error& error) {
                warn(concat("Step ", history.applied + 1,
                            " is switched off, as it fails: ", error.what()));
                step.enabled = false;
                history.append(runStep(history.network(), step, m_progress));
                m_areSameSteps = false;
            }
            m_result.revision.stages.push_back({caption(step), history});
        }
        if (m_areSameSteps
            && !tensorsAgree(m_project.editedFingerprint, fingerprintOf(*history.network()))) {
            warn("The steps give other weights than they did. A file that they read may have "
                 "changed.");
            m_areSameSteps = false;
        }
    }

    void restoreStudies()
    {
        ProjectState& state = m_result.state;
        const Studies& studies = m_project.studies;
        state.tuning = {studies.settings.split, studies.settings.batchSize,
                        studies.settings.optimiser};
        state.costs = studies.costs;
        const bool isAsSaved = m_areSameSteps && state.dataset && !studies.dataFingerprint.empty()
            && fingerprintsAgree(studies.dataFingerprint,
                                 fingerprintOf(*state.dataset, m_progress));
        state.sweep = studies.sweep;
        state.isSweepCurrent = isAsSaved && studies.isSweepCurrent;
        if (studies.probes) {
            const auto probed = isAsSaved && studies.areProbesCurrent
                ? withOwnClasses(state.dataset, *state.history.network(), state.data.options,
                                 m_progress)
                : nullptr;
            state.probes = std::make_shared<ProbeResult>(*studies.probes, probed, studies.install);
        }
    }

    /// Each is opened once.
    std::shared_ptr<const Dataset> dataset(const DataSettings& data, const Network& network)
    {
        if (data.path.empty())
            return nullptr;
        if (const auto known = std::ranges::find(m_datasets, data, &Opened::first);
            known != m_datasets.end())
            return known->second;
        m_datasets.emplace_back(data, nullptr);
        try {
            m_datasets.back().second = openDataset(data.path, network, data.options, m_progress);
        } catch (const Error& error) {
            // A run may be of another model, which took other data.
            if (data == m_project.data)
                warn(concat("The data is not open: ", error.what()));
        }
        return m_datasets.back().second;
    }

    RunPtr run(const ProjectRun& stored)
    {
        m_progress.throwIfCancelled();
        auto run = std::make_shared<EvaluationResult>(*stored.evaluation);
        run->number = stored.number;
        if (run->evaluation.isImported) {
            const auto& [file, predicted, labels, map] = stored.predictionFiles;
            run->files = {fromPath(file), fromPath(predicted), fromPath(labels), fromPath(map)};
            return run;
        }
        const History& history = m_result.state.history;
        const size_t steps = stored.stepsBefore.value_or(0);
        run->network = networkAfter(history, steps);
        run->isNetworkLost = !stored.stepsBefore || !(steps == 0 ? m_isSameModel : m_areSameSteps);
        run->model = toQt(stored.model);
        run->steps = toQt(stored.steps);
        run->trial = toQt(stored.trial);
        if (stored.isKept) {
            const auto& options = history.steps[steps]->step.options;
            if (const auto path = options.find("path"); path != options.end())
                run->tunedFile = std::get<std::string>(path->second);
        }
        if (const auto trial =
                std::ranges::find(m_project.studies.trials, stored.number, &Studies::Trial::run);
            trial != m_project.studies.trials.end()) {
            if (!trial->keep.empty())
                run->tunedFile =
                    std::get<std::string>(checkedOptions(trial->keep.front()).at("path"));
            m_result.state.trials.push_back({run, trial->tuning, trial->keep});
        }
        run->data = stored.data;
        run->bytes = stored.bytes;
        run->dataFingerprint = stored.dataFingerprint;
        const auto data =
            dataset(stored.data, *History{history.original, history.steps, steps}.reader());
        if (data && data->size() == run->evaluation.dataSize
            && fingerprintsAgree(stored.dataFingerprint, fingerprintOf(*data, m_progress))) {
            run->dataFingerprint = fingerprintOf(*data);
            run->dataset = data;
            run->findLook();
        }
        return run;
    }

    using Opened = std::pair<DataSettings, std::shared_ptr<const Dataset>>;

    Project& m_project;
    const Progress& m_progress;
    RestoredProject m_result;
    bool m_isSameModel = false;
    bool m_areSameSteps = false;
    std::vector<Opened> m_datasets;
};

} // namespace

Project projectOf(const ProjectState& state, const std::string& fingerprint)
{
    const History& history = state.history;
    const Origin& origin = history.original->origin();
    Project project{.model = origin.path,
                    .key = origin.key.empty() ? "." : origin.key,
                    .architecture = origin.binding ? origin.binding->asked : state.unbuilt,
                    .fingerprint = fingerprint.empty() ? fingerprintOf(unbound(*history.original))
                                                       : fingerprint,
                    .editedFingerprint = fingerprintOf(*history.network()),
                    .recipe = history.recipe(),
                    .pinBudget = state.pinBudget,
                    .data = state.data,
                    .run = state.run,
                    .isExact = state.isExact,
                    .reviewed = state.reviewed ? state.reviewed->number : 0,
                    .decisions = state.decisions,
                    .studies = studiesOf(state)};
    for (const auto& [path, role] : state.pins)
        project.pins.push_back({path.toStdString(), Pin::Role(role)});
    for (const RunPtr& run : state.runs)
        project.runs.push_back(storedRun(run, history));
    return project;
}

RestoredProject restoreProject(Project& project, const Progress& progress, const Snapshot& built)
{
    return Restorer(project, progress).restore(built);
}

} // namespace moduscope
