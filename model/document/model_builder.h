#pragma once

#include "model/document/module_selection.h"
#include "model/document/project_keeper.h"
#include "model/import/building.h"

namespace moduscope {

/// Builds the model that an open file of weights belongs to, while its tree is already in use, and
/// then puts that in its place with all edits.
class ModelBuilder : public QObject {
    Q_OBJECT
public:
    ModelBuilder(Document& document, ProjectKeeper& project, ModuleSelection& selection,
                 DataSource& data, Jobs& jobs, Reporter& reporter);

    /// Opens a model's file, and at once its whole model if that is cached.
    void open(const QString& path, const QString& key, const Architecture& architecture,
              const Document::Callback& onOpened);
    /// Builds the graph of this one instead.
    void build(const Architecture& architecture);

    /// Whether the open file has only weights, whether they have been built into a model or not.
    bool applies() const;
    bool isRunning() const { return m_isRunning; }
    const Recognition& recognition() const { return m_recognition; }
    /// The one that was last asked for.
    const Architecture& architecture() const { return m_architecture; }
    /// Why the last attempt has failed.
    const std::optional<Problem>& problem() const { return m_problem; }

    /// Calls back once no build is under way, however it has ended.
    void whenSettled(const Document::Callback& callback);
    /// Calls back once the model runs, which may be after a question that `data` could not answer.
    void whenRunnable(const QString& data, const Document::Callback& callback);

signals:
    void changed();

private:
    void answer(const Answer& given, const Document::Callback& then);
    void begin();
    void start(BuildRequest::Extent extent);
    void adopt(const Snapshot& built, const Snapshot& former);
    void settle();

    Document& m_document;
    ProjectKeeper& m_project;
    ModuleSelection& m_selection;
    DataSource& m_data;
    Jobs& m_jobs;
    Reporter& m_reporter;
    NewestJob m_job;
    Recognition m_recognition;
    Architecture m_architecture;
    std::optional<Problem> m_problem;
    bool m_isRunning = false;
    /// The user has chosen the architecture, or has asked for the graph.
    bool m_isAsked = false;
    /// The architecture is a project's. See BuildRequest::isTrusted.
    bool m_isFromFile = false;
    std::vector<Document::Callback> m_afterSettling;
    QString m_waitingData;
    Document::Callback m_onRunnable;
};

} // namespace moduscope
