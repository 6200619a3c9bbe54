#pragma once

#include "model/core/network.h"
#include "model/document/reporter.h"
#include "model/transforms/recipe.h"

#include <QUndoStack>

#include <deque>

namespace moduscope {

/// The open model and its history. Requests take effect in the order in which they were made,
/// and one that fails changes nothing.
class Document : public QObject {
    Q_OBJECT
public:
    using Callback = std::function<void()>;

    Document(Jobs& jobs, Reporter& reporter);

    /// Null until a model is open.
    const Snapshot& network() const { return m_network; }
    QUndoStack& undoStack() { return m_undoStack; }
    /// The steps that lead from the file to network().
    Recipe recipe() const;
    bool isOpening() const { return m_isOpening; }
    /// Whether there are edits, applied or still queued, that no export or recipe file has.
    bool hasUnsavedEdits() const { return !m_undoStack.isClean() || m_queuedEdits > 0; }

    void open(const QString& path, const Callback& onOpened = {});
    /// Opens the network under a key of the file; see openModelAt().
    void openAt(const QString& path, const QString& key, const Callback& onOpened = {});
    /// All steps apply or none does. Each can be undone by itself.
    void apply(const Recipe& steps);
    void applyRecipeFile(const QString& path);
    void undo();
    void redo();
    /// `sample` is an input on which to compare the new file with the model, if there is one.
    void exportTo(const QString& path, const NamedTensors& sample, const Callback& onExported = {});
    void saveRecipeTo(const QString& path, const Callback& onSaved = {});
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
    class StepCommand;

    /// `request` must see to it that finishRequest() is called.
    void enqueue(Callback request);
    void finishRequest();
    void enqueueEdit(const QString& source, const std::function<Recipe()>& readSteps);
    void startEdit(const QString& source, const std::function<Recipe()>& readSteps);
    void setNetwork(Snapshot network);
    /// Edits made while `saved` was being written remain unsaved.
    void markSaved(const Snapshot& saved, const QString& summary, const QStringList& warnings,
                   const Callback& then);

    Jobs& m_jobs;
    Reporter& m_reporter;
    Snapshot m_network;
    QUndoStack m_undoStack;
    /// The first is under way.
    std::deque<Callback> m_requests;
    int m_queuedEdits = 0;
    bool m_isOpening = false;
};

} // namespace moduscope
