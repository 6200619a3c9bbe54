#pragma once

#include "model/document/evaluator.h"
#include "model/document/project_state.h"
#include "model/document/scratch_folder.h"
#include "model/document/study_set.h"

namespace moduscope {

/// Ways to leave what is open. Each loses all that those before it do.
enum class Departure { Reload, OtherModel, OtherProject, Quit };

/// What a departure would lose.
struct UnsavedWork {
    bool isEmpty() const { return !canBeSaved() && underWay.isEmpty(); }
    /// Whether saving would keep any of it.
    bool canBeSaved() const { return hasChanges || !results.isEmpty(); }

    /// Edits that no file has, or any change to the project that is open.
    bool hasChanges = false;
    /// Without a project, a phrase for each kind of result: "2 runs", "the sweep".
    QStringList results;
    /// A phrase for each job that would be stopped.
    QStringList underWay;
};

/// Saves a workspace as a project, opens one, and knows whether there is anything to save.
class ProjectKeeper : public QObject {
    Q_OBJECT
public:
    struct Request {
        QString path;
        /// To take instead of the one that the project names.
        QString model;
        /// It is what a crash has left, so it opens as unsaved.
        bool isAutosave = false;
        Document::Callback onOpened;
    };

    ProjectKeeper(Document& document, DataSource& data, HookRunner& pins, Evaluator& evaluator,
                  StudySet& studies, Reporter& reporter, ScratchFolder& scratch);

    /// Empty until a project is saved or opened, and after another model is.
    const QString& path() const { return m_path; }
    /// The one answer to whether there is unsaved work, for the title, the autosave and the
    /// question
    /// before leaving.
    UnsavedWork unsavedWork(Departure departure = Departure::Quit) const;
    /// Only while a model is open.
    ProjectState state() const;

    /// All of it takes the place of what is open, runs too, or nothing does.
    void open(const Request& request);
    void save(const QString& path, const Document::Callback& onSaved = {});
    /// Opens the model's file as it is now, and keeps all else.
    void reload();
    /// Likewise takes a model that was built from the weights that are open. It does nothing if
    /// those are no longer the ones.
    void rebuild(const Snapshot& built, const Snapshot& former, const Document::Callback& then);
    bool isRebuilding() const { return m_isRebuilding; }
    /// The architecture of a project whose model could not be built, and why not.
    const std::optional<Architecture>& unbuilt() const { return m_unbuilt; }
    const std::optional<Problem>& buildProblem() const { return m_buildProblem; }

signals:
    /// path(), unsavedWork() or state() may have changed.
    void changed();
    /// Opening has failed, and Request::model would mend it.
    void modelMissing(const moduscope::ProjectKeeper::Request& request, const QString& model);
    /// A project file was opened or written.
    void used(const QString& path);

private:
    /// Tells states apart, and keeps none of their tensors alive.
    struct Outline {
        Recipe recipe;
        std::vector<Hook> pins;
        DataSettings data;
        RunOptions run;
        bool isExact = false;
        std::vector<int> runs;
        DecisionBook decisions;
        TuningSettings::Values tuning;
        /// See AnalysisBase::serial().
        int probes = 0;
        int sweep = 0;

        bool operator==(const Outline&) const = default;
    };
    using Source = std::function<Project(const Progress&)>;

    Outline outline() const;
    /// `then` is given the project, but without its runs.
    void restore(const Source& source, const std::function<void(const Project&)>& then,
                 const Document::Callback& onFailed = {}, const Snapshot& built = {});
    void adopt(const RestoredProject& restored);
    void setProject(const QString& path, std::optional<Outline> saved);

    Document& m_document;
    DataSource& m_data;
    HookRunner& m_pins;
    Evaluator& m_evaluator;
    StudySet& m_studies;
    Reporter& m_reporter;
    ScratchFolder& m_scratch;
    QString m_path;
    /// Nothing if the file is known to differ.
    std::optional<Outline> m_saved;
    /// The project's data while it cannot be read, so that saving does not forget it.
    DataSettings m_unreadData;
    std::optional<Architecture> m_unbuilt;
    std::optional<Problem> m_buildProblem;
    bool m_isRebuilding = false;
};

} // namespace moduscope
