#pragma once

#include "model/document/project_keeper.h"

#include <QTimer>

namespace moduscope {

/// Keeps unsaved changes in the window's folder, as a project, for Recovery to find after a crash.
class Autosaver : public QObject {
    Q_OBJECT
public:
    static constexpr const char* fileName = "autosave.moduscope";

    Autosaver(ProjectKeeper& keeper, Document& document, Evaluator& evaluator, Reporter& reporter,
              ScratchFolder& scratch);

    /// Whether the folder is up to date, or cannot be made so.
    bool isIdle() const { return !m_timer.isActive() && m_jobs.isIdle(); }

signals:
    /// The folder has what state there was when writing began.
    void written();

private:
    /// By run, the file that has its evaluation. Each is written once.
    using RunFiles =
        std::map<std::weak_ptr<const EvaluationResult>, std::filesystem::path, std::owner_less<>>;

    void schedule();
    void write();

    ProjectKeeper& m_keeper;
    Document& m_document;
    Evaluator& m_evaluator;
    Reporter& m_reporter;
    ScratchFolder& m_scratch;
    QTimer m_timer;
    /// Its own, since a slow disk must hold up no edit, and no evaluation must hold up the disk.
    Jobs m_jobs;
    RunFiles m_runFiles;
    /// The network as it was opened, which need not be read again after each edit.
    std::weak_ptr<const Network> m_fingerprinted;
    std::string m_fingerprint;
    bool m_hasFile = false;
    bool m_hasFailed = false;
};

} // namespace moduscope
