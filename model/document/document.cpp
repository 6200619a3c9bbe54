#include "model/document/document.h"

#include "model/document/convert.h"
#include "model/formats/export.h"
#include "model/formats/open.h"
#include "model/transforms/transform.h"

#include <QFileInfo>

namespace moduscope {
namespace {

struct AppliedStep {
    Step step;
    Snapshot network;
    std::string summary;
    Strings warnings;
};

std::vector<AppliedStep> applyAll(Snapshot network, const Recipe& steps, const std::string& source)
{
    std::vector<AppliedStep> applied;
    for (const Step& step : steps) {
        const auto run = [&] { return applyStep(*network, step); };
        StepResult result =
            source.empty() ? run() : inContext(concat(source, ": step ", applied.size() + 1), run);
        network = std::make_shared<const Network>(std::move(result.network));
        applied.push_back({step, network, std::move(result.summary), std::move(result.warnings)});
    }
    return applied;
}

} // namespace

/// Holds the snapshots on both sides of a step that has succeeded; undo and redo swap them.
class Document::StepCommand : public QUndoCommand {
public:
    StepCommand(Document& document, Step step, Snapshot after)
        : QUndoCommand(toQt(describe(step)))
        , m_document(document)
        , m_step(std::move(step))
        , m_before(document.network())
        , m_after(std::move(after))
    {
    }

    const Step& step() const { return m_step; }
    void undo() override { m_document.setNetwork(m_before); }
    void redo() override { m_document.setNetwork(m_after); }

private:
    Document& m_document;
    Step m_step;
    Snapshot m_before;
    Snapshot m_after;
};

Document::Document(Jobs& jobs, Reporter& reporter)
    : m_jobs(jobs)
    , m_reporter(reporter)
{
}

Recipe Document::recipe() const
{
    Recipe steps;
    for (int i = 0; i < m_undoStack.index(); ++i)
        steps.push_back(static_cast<const StepCommand*>(m_undoStack.command(i))->step());
    return steps;
}

void Document::enqueue(Callback request)
{
    m_requests.push_back(std::move(request));
    if (m_requests.size() == 1)
        Callback(m_requests.front())(); // a copy, since finishing removes the original
}

void Document::finishRequest()
{
    m_requests.pop_front();
    if (!m_requests.empty())
        Callback(m_requests.front())();
}

void Document::afterEdits(const Callback& callback)
{
    enqueue([this, callback] {
        callback();
        finishRequest();
    });
}

void Document::setNetwork(Snapshot network)
{
    m_network = std::move(network);
    emit edited();
}

void Document::open(const QString& path, const Callback& onOpened)
{
    openAt(path, {}, onOpened);
}

void Document::openAt(const QString& path, const QString& key, const Callback& onOpened)
{
    const auto load = [file = toPath(path), key = key.toStdString()](const Progress& progress) {
        return std::make_shared<const Network>(openModelAt(file, key, progress));
    };
    const auto finished = [this, onOpened](const Outcome<Snapshot>& outcome) {
        m_isOpening = false;
        emit openingChanged();
        if (outcome.value) {
            m_undoStack.clear();
            m_network = *outcome.value;
            emit opened();
            const Origin& origin = m_network->origin();
            emit m_reporter.done(tr("Opened %1.").arg(fromPath(origin.fileName())),
                                 toQt(origin.warnings));
            if (onOpened)
                onOpened();
        } else {
            m_reporter.reportUnfinished(tr("Opening"), outcome);
        }
        finishRequest();
    };
    enqueue([this, load, finished] {
        m_isOpening = true;
        emit openingChanged();
        m_jobs.start(Jobs::Lane::Quick, tr("Opening"), load, finished);
        emit editQueued();
    });
}

void Document::apply(const Recipe& steps)
{
    enqueueEdit({}, [steps] { return steps; });
}

void Document::applyRecipeFile(const QString& path)
{
    enqueueEdit(path, [file = toPath(path)] { return loadRecipe(file); });
}

void Document::enqueueEdit(const QString& source, const std::function<Recipe()>& readSteps)
{
    if (!m_network)
        return;
    ++m_queuedEdits;
    enqueue([this, source, readSteps] { startEdit(source, readSteps); });
}

void Document::startEdit(const QString& source, const std::function<Recipe()>& readSteps)
{
    const auto work = [base = m_network, readSteps, name = source.toStdString()](const Progress&) {
        return applyAll(base, readSteps(), name);
    };
    const auto finished = [this, base = m_network, source,
                           readSteps](const Outcome<std::vector<AppliedStep>>& outcome) {
        if (base != m_network) { // a click in the history moved on meanwhile
            startEdit(source, readSteps);
            return;
        }
        --m_queuedEdits;
        if (outcome.value) {
            QStringList summaries;
            QStringList warnings;
            for (const AppliedStep& applied : *outcome.value) {
                m_undoStack.push(new StepCommand(*this, applied.step, applied.network));
                summaries.append(toQt(applied.summary));
                warnings.append(toQt(applied.warnings));
            }
            emit m_reporter.done(summaries.join(' '), warnings);
        } else {
            m_reporter.reportUnfinished(tr("The edit"), outcome);
        }
        finishRequest();
    };
    m_jobs.start(Jobs::Lane::Quick, {}, work, finished);
    emit editQueued();
}

void Document::undo()
{
    afterEdits([this] { m_undoStack.undo(); });
}

void Document::redo()
{
    afterEdits([this] { m_undoStack.redo(); });
}

void Document::exportTo(const QString& path, const NamedTensors& sample, const Callback& onExported)
{
    afterEdits([this, path, sample, onExported] {
        const auto work = [network = m_network, file = toPath(path),
                           sample](const Progress& progress) {
            return exportModel(*network, file, sample, progress);
        };
        const auto finished = [this, network = m_network, path,
                               onExported](const Outcome<ExportResult>& outcome) {
            if (!outcome.value) {
                m_reporter.reportUnfinished(tr("The export"), outcome);
                return;
            }
            markSaved(network,
                      tr("Exported %1. %2")
                          .arg(QFileInfo(path).fileName(), toQt(outcome.value->summary())),
                      toQt(outcome.value->warnings), onExported);
        };
        m_jobs.start(Jobs::Lane::Long, tr("Exporting"), work, finished);
    });
}

void Document::saveRecipeTo(const QString& path, const Callback& onSaved)
{
    enqueue([this, path, onSaved] {
        const auto work = [steps = recipe(), file = toPath(path)](const Progress&) {
            saveRecipe(steps, file);
            return true;
        };
        const auto finished = [this, network = m_network, path,
                               onSaved](const Outcome<bool>& outcome) {
            if (outcome.value)
                markSaved(network, tr("Saved the recipe %1.").arg(QFileInfo(path).fileName()), {},
                          onSaved);
            else
                m_reporter.reportUnfinished(tr("Saving"), outcome);
            finishRequest();
        };
        m_jobs.start(Jobs::Lane::Quick, {}, work, finished);
    });
}

void Document::markSaved(const Snapshot& saved, const QString& summary, const QStringList& warnings,
                         const Callback& then)
{
    if (saved == m_network)
        m_undoStack.setClean();
    emit m_reporter.done(summary, warnings);
    if (then)
        then();
}

} // namespace moduscope
