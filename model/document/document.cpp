#include "model/document/document.h"

#include "model/document/convert.h"
#include "model/eval/remembering.h"
#include "model/formats/open.h"

#include <QFileInfo>

namespace moduscope {

Document::Document(Jobs& jobs, Reporter& reporter)
    : m_jobs(jobs)
    , m_reporter(reporter)
{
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

void Document::open(const QString& path, const Callback& onOpened)
{
    openWith(
        [file = toPath(path)](const Progress& progress) {
            return Opened{std::make_shared<const Network>(openModel(file, progress))};
        },
        onOpened);
}

void Document::openWith(const std::function<Opened(const Progress&)>& load,
                        const Callback& onOpened, const Callback& onFailed)
{
    const auto finished = [this, onOpened, onFailed](const Outcome<Opened>& outcome) {
        m_isOpening = false;
        emit openingChanged();
        if (outcome.value) {
            const auto& [network, revision] = *outcome.value;
            m_undoStack.clear();
            m_network = network;
            m_history = {m_network};
            emit opened();
            push(revision.stages);
            const Origin& origin = network->origin();
            const QStringList summary =
                QStringList(tr("Opened %1.").arg(fromPath(origin.fileName()))) + toQt(origin.notes);
            emit m_reporter.done(summary.join(' '),
                                 toQt(origin.warnings) + toQt(revision.warnings));
        } else {
            m_reporter.reportUnfinished(tr("Opening"), outcome);
        }
        if (const Callback& then = outcome.value ? onOpened : onFailed)
            then();
        finishRequest();
    };
    enqueue([this, load, finished] {
        m_isOpening = true;
        emit openingChanged();
        m_jobs.start(Jobs::Lane::Quick, tr("Opening"), load, finished);
        emit editQueued();
    });
}

void Document::exportTo(const ExportTargets& targets, const NamedTensors& sample,
                        const Callback& onExported,
                        const std::shared_ptr<const Evaluation>& lastRun)
{
    afterEdits([this, targets, sample, onExported, lastRun] {
        const auto work = [network = m_network, original = original(), lastRun, targets,
                           sample](const Progress& progress) {
            return exportAll(*original, lastRun ? remembering(*network, *lastRun) : *network,
                             targets, sample, progress);
        };
        const auto finished = [this, network = m_network, targets,
                               onExported](const Outcome<Exported>& outcome) {
            --m_writes;
            if (!outcome.value) {
                m_reporter.reportUnfinished(tr("The export"), outcome);
                return;
            }
            const Exported& done = *outcome.value;
            QStringList names;
            for (const auto& path :
                 {targets.model, targets.plan, done.weights, targets.trainable}) {
                if (!path.empty())
                    names.append(fromPath(path.filename()));
            }
            const QString last = names.takeLast();
            markSaved(done.holdsAllEdits ? network : nullptr,
                      tr("Exported %1. %2")
                          .arg(names.isEmpty() ? last : tr("%1 and %2").arg(names.join(", "), last),
                               toQt(done.summary))
                          .trimmed(),
                      toQt(done.result.warnings), onExported);
        };
        ++m_writes;
        m_jobs.start(Jobs::Lane::Long, tr("Exporting"), work, finished);
    });
}

void Document::writeCode(Code code, const std::function<void(const QString&)>& receive)
{
    afterEdits([this, code, receive] {
        const auto work = [code, network = m_network,
                           original = original()](const Progress& progress) {
            return toQt(codeFor(code, *original, *network, progress));
        };
        m_jobs.start(Jobs::Lane::Quick, tr("Writing the code"), work,
                     [this, receive](const Outcome<QString>& outcome) {
                         if (outcome.value)
                             receive(*outcome.value);
                         else
                             m_reporter.reportUnfinished(tr("Copying"), outcome);
                     });
    });
}

void Document::saveRecipeTo(const QString& path, const Callback& onSaved,
                            const std::filesystem::path& passing)
{
    saveWith([this, path, onSaved, passing] {
        return Saving{[steps = recipe(), file = toPath(path), passing](const Progress&) {
                          saveRecipe(steps, file, passing);
                      },
                      tr("Saved the recipe %1.").arg(QFileInfo(path).fileName()), onSaved};
    });
}

void Document::saveWith(const std::function<Saving()>& prepare)
{
    enqueue([this, prepare] {
        const Saving saving = prepare();
        const auto work = [write = saving.write](const Progress& progress) {
            write(progress);
            return true;
        };
        const auto finished = [this, network = m_network, saving](const Outcome<bool>& outcome) {
            --m_writes;
            if (outcome.value)
                markSaved(network, saving.summary, {}, saving.onSaved);
            else
                m_reporter.reportUnfinished(tr("Saving"), outcome);
            finishRequest();
        };
        ++m_writes;
        m_jobs.start(Jobs::Lane::Quick, tr("Saving"), work, finished);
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
