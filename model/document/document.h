#pragma once

#include "model/document/reporter.h"
#include "model/document/revisions.h"
#include "model/handoff/exports.h"

#include <QUndoStack>

#include <deque>

namespace moduscope {

struct Evaluation;

/// The open model and its history. Requests take effect in the order in which they were made,
/// and one that fails changes nothing.
class Document : public QObject {
    Q_OBJECT
public:
    using Callback = std::function<void()>;

    struct Opened {
        Snapshot network;
        /// Edits that it comes with.
        Revision revision;
    };
    struct Saving {
        /// Runs on a worker.
        std::function<void(const Progress&)> write;
        QString summary;
        Callback onSaved;
    };

    Document(Jobs& jobs, Reporter& reporter);

    /// Null until a model is open.
    const Snapshot& network() const { return m_network; }
    /// The network as it was opened.
    Snapshot original() const { return m_history.original; }
    /// See History::reader().
    Snapshot reader() const { return m_history.reader(); }
    QUndoStack& undoStack() { return m_undoStack; }
    /// The steps that lead from the file to network(), with those that are switched off.
    Recipe recipe() const { return m_history.recipe(); }
    /// The same, followed by the steps that redoing would add. It changes with the undo stack's
    /// index.
    History history() const;
    bool isOpening() const { return m_isOpening; }
    /// Whether there are edits, applied or still queued, that no file has.
    bool hasUnsavedEdits() const { return !m_undoStack.isClean() || hasQueuedEdits(); }
    bool hasQueuedEdits() const { return m_queuedEdits > 0; }
    /// Whether any wait behind the one that is under way.
    bool hasQueuedRequests() const { return m_requests.size() > 1; }
    /// Whether an export, a recipe or a project is on its way to the disk.
    bool isWriting() const { return m_writes > 0; }

    void open(const QString& path, const Callback& onOpened = {});
    /// Opens what `load` gives, on a worker.
    void openWith(const std::function<Opened(const Progress&)>& load, const Callback& onOpened,
                  const Callback& onFailed = {});
    /// All steps apply or none does. Each can be undone by itself.
    void apply(const Recipe& steps);
    void applyRecipeFile(const QString& path);
    /// Keeps what a draft has made of network(), so that the step need not run again.
    void applyTried(const AppliedStepPtr& tried);
    /// Its steps are one undo. See stepsFor().
    void applyPreset(Preset preset, const QString& path = {});

    // These take an AppliedStep::id, since earlier requests may yet move the step. Each can be
    // undone, and the first two replay the later steps.
    void setStepEnabled(uint64_t id, bool enabled);
    void removeStep(uint64_t id);
    /// Goes back or forth to just after a step of history(), or with 0 to the file's network.
    void goToStep(uint64_t id);

    void undo();
    void redo();
    /// `sample` is an input on which to compare the new file with the model, if there is one.
    /// The file keeps how `lastRun` read its data.
    void exportTo(const ExportTargets& targets, const NamedTensors& sample,
                  const Callback& onExported = {},
                  const std::shared_ptr<const Evaluation>& lastRun = {});
    /// Hands over the code for the edits asked for so far, or reports why there is none.
    void writeCode(Code code, const std::function<void(const QString&)>& receive);
    /// Files in the folder `passing` are copied beside it.
    void saveRecipeTo(const QString& path, const Callback& onSaved = {},
                      const std::filesystem::path& passing = {});
    /// Calls `prepare` once the edits asked for so far are made, and holds later ones back until
    /// the writing has ended.
    void saveWith(const std::function<Saving()>& prepare);
    /// Makes a change that is no edit of the model, and lets Undo take it back. Each call of `swap`
    /// exchanges the states before and after it.
    void record(const QString& title, const Callback& swap);
    /// Calls back once the requests made so far have taken effect.
    void afterEdits(const Callback& callback);

signals:
    void openingChanged();
    /// Another model: nothing about the previous one holds.
    void opened();
    /// An edit, or opening a file, waits on the quick lane, where a preview should make way for it.
    void editQueued();
    /// An edit, an undo or a redo.
    void edited();

private:
    class Command;
    /// Runs on a worker.
    using Reviser = std::function<Revision(const History&, const Progress&)>;

    /// `request` must see to it that finishRequest() is called.
    void enqueue(Callback request);
    void finishRequest();
    void enqueueEdit(const QString& title, const Reviser& revise);
    void startEdit(const QString& title, const Reviser& revise);
    void push(const std::vector<Revision::Stage>& stages);
    void setHistory(History history);
    /// Edits made while `saved` was being written remain unsaved. It is null for a file that lacks
    /// some.
    void markSaved(const Snapshot& saved, const QString& summary, const QStringList& warnings,
                   const Callback& then);

    Jobs& m_jobs;
    Reporter& m_reporter;
    History m_history;
    /// That of m_history.
    Snapshot m_network;
    QUndoStack m_undoStack;
    /// The first is under way.
    std::deque<Callback> m_requests;
    int m_queuedEdits = 0;
    int m_writes = 0;
    bool m_isOpening = false;
    /// While several steps are pushed, of which only the last is announced.
    bool m_isPushing = false;
};

} // namespace moduscope
