#include "model/document/autosaver.h"

#include "model/document/convert.h"
#include "model/project/run_file.h"

#include <algorithm>
#include <utility>

namespace moduscope {
namespace {

namespace fs = std::filesystem;

void writeFiles(Project project, const std::vector<fs::path>& runFiles, const fs::path& file,
                const Progress& progress)
{
    for (size_t index = 0; index < runFiles.size(); ++index) {
        ProjectRun& run = project.runs[index];
        run.file = runFiles[index];
        if (!fs::exists(run.file))
            saveRun(run.evaluation, run.file, progress);
    }
    saveProject(project, file, {.ofSteps = false}, progress);
}

} // namespace

Autosaver::Autosaver(ProjectKeeper& keeper, Document& document, Evaluator& evaluator,
                     Reporter& reporter, ScratchFolder& scratch)
    : m_keeper(keeper)
    , m_document(document)
    , m_evaluator(evaluator)
    , m_reporter(reporter)
    , m_scratch(scratch)
{
    constexpr int gatheringMs = 300;
    m_timer.setSingleShot(true);
    m_timer.setInterval(gatheringMs);
    connect(&m_timer, &QTimer::timeout, this, &Autosaver::write);
    connect(&keeper, &ProjectKeeper::changed, this, &Autosaver::schedule);
}

void Autosaver::schedule()
{
    // Never started anew, or steady clicking would put it off for good.
    if (!m_timer.isActive())
        m_timer.start();
}

void Autosaver::write()
{
    if (!m_jobs.isIdle()) {
        schedule();
        return;
    }
    std::optional<ProjectState> state;
    if (m_document.network() && m_keeper.unsavedWork().canBeSaved())
        state = m_keeper.state();
    if (!std::exchange(m_hasFile, state.has_value()) && !state)
        return;

    RunFiles old = std::exchange(m_runFiles, {});
    std::vector<fs::path> runFiles;
    if (state) {
        std::erase(state->runs,
                   uncorrected(m_evaluator.liveRun())); // the next edit would replace it
        for (const RunPtr& run : state->runs) {
            const auto known = old.extract(run);
            runFiles.push_back(known ? known.mapped() : m_scratch.newFile("run", {}));
            m_runFiles.emplace(run, runFiles.back());
        }
    }
    const std::weak_ptr<const Network> original = m_document.original();
    if (m_fingerprinted.lock() != m_document.original())
        m_fingerprint.clear();
    const auto work = [state, runFiles, old, known = m_fingerprint,
                       savedAs = toPath(m_keeper.path()),
                       file = m_scratch.path() / fileName](const Progress& progress) {
        std::error_code ignored;
        std::string fingerprint = known;
        if (state) {
            Project project = projectOf(*state, known);
            fingerprint = project.fingerprint;
            project.savedAs = savedAs;
            writeFiles(std::move(project), runFiles, file, progress);
        } else {
            fs::remove(file, ignored);
        }
        for (const auto& [run, unused] : old)
            fs::remove(unused, ignored);
        return fingerprint;
    };
    m_jobs.start(
        Jobs::Lane::Quick, {}, work, [this, original](const Outcome<std::string>& outcome) {
            // Once, not after every click.
            if (!std::exchange(m_hasFailed, outcome.problem.has_value()) && outcome.problem) {
                emit m_reporter.done(
                    tr("Autosaving has failed."),
                    {tr("Your changes are not autosaved, so a crash would lose them. %1")
                         .arg(outcome.problem->message)});
            }
            if (outcome.value) {
                m_fingerprinted = original;
                m_fingerprint = *outcome.value;
                emit written();
            }
        });
}

} // namespace moduscope
