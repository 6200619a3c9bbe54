#pragma once

#include "model/document/workspace.h"

class QWidget;

namespace moduscope {

/// The commands that ask the user for a file, or before edits would be lost.
class FileCommands : public QObject {
    Q_OBJECT
public:
    FileCommands(Workspace& workspace, QWidget& window);

    /// Or a project.
    void chooseModel();
    void openModel(const QString& path);
    void chooseModelFolder();
    /// Opens another network of the same file.
    void openKey(const QString& key);
    /// Does nothing if the file is as it was, and asks before it discards results.
    void reload();
    /// If the open file has only weights, they are offered for the new model.
    void importModel(const QString& name = {});
    /// With a Python file, its models are listed.
    void chooseArchitecture(const QString& code = {});
    void loadWeights();
    void compareWeights();
    /// Calls back once the user has agreed to leave what is open.
    void openDemo(const Document::Callback& onAgreed);
    void chooseImageFolder();
    void chooseDataFile();
    /// Asks for an image or a tensor file to make the current sample.
    void chooseInput();
    /// Asks for predictions that were made elsewhere.
    void choosePredictions();
    /// Opens each file as what it seems to be: a model, a recipe, data, an input or predictions.
    void openDropped(const QStringList& paths);
    void exportModel(const Document::Callback& onExported = {});
    void applyRecipe();
    void saveRecipe(const Document::Callback& onSaved = {});
    /// Asks where, unless a project is open.
    void saveProject(const Document::Callback& onSaved = {});
    void saveProjectAs(const Document::Callback& onSaved = {});

    /// Calls `proceed` at once if there are no unsaved changes, else once the user has saved
    /// them or agreed to lose them.
    void confirmDiscard(Departure departure, const Document::Callback& proceed);

signals:
    /// Data was dropped for a file of weights, which has no other use for it.
    void evaluationWanted();

private:
    void locateModel(const ProjectKeeper::Request& request, const QString& model);
    /// A path beside the model, named after it.
    QString suggestedPath(const QString& ending) const;

    Workspace& m_workspace;
    QWidget& m_window;
    /// The file and the plan, for this model.
    std::optional<ExportTargets> m_lastExport;
};

} // namespace moduscope
