#include "app/gui/file_commands.h"

#include "model/document/convert.h"
#include "model/document/prediction_drop.h"
#include "model/io/mapped_file.h"
#include "widgets/common/file_dialogs.h"
#include "widgets/dialogs/export_dialog.h"
#include "widgets/dialogs/import_dialog.h"
#include "widgets/dialogs/load_weights_dialog.h"
#include "widgets/evaluation/predictions_dialog.h"

#include <QDir>
#include <QMessageBox>
#include <QPushButton>

namespace moduscope {

FileCommands::FileCommands(Workspace& workspace, QWidget& window)
    : m_workspace(workspace)
    , m_window(window)
{
    connect(&workspace.document, &Document::opened, this, [this] { m_lastExport = {}; });
}

void FileCommands::chooseModel()
{
    askForFile(&m_window, tr("Open a model"), modelFileFilter(), [this](const QString& path) {
        confirmDiscard([this, path] { m_workspace.open({path}); });
    });
}

void FileCommands::chooseModelFolder()
{
    askForFolder(&m_window, tr("Open a folder of weights"), [this](const QString& path) {
        confirmDiscard([this, path] { m_workspace.open({path}); });
    });
}

void FileCommands::openKey(const QString& key)
{
    const QString path = fromPath(m_workspace.document.network()->origin().path);
    confirmDiscard([this, path, key] { m_workspace.document.openAt(path, key); });
}

void FileCommands::importModel()
{
    const Snapshot& network = m_workspace.document.network();
    const Origin none;
    const Origin& offered = network && !network->hasProgram() ? network->origin() : none;
    auto* dialog = new ImportDialog(
        m_workspace.jobs,
        fromPath(offered.files.empty() ? offered.path : offered.files.front()->path()),
        toQt(offered.key), &m_window);
    connect(
        dialog, &ImportDialog::imported, this,
        [this](const QString& path, const ImportResult& result) {
            const auto report = [this, path, result] {
                emit m_workspace.reporter.done(
                    tr("Imported %1. %2").arg(QFileInfo(path).fileName(), toQt(result.summary())),
                    toQt(result.notes) + toQt(result.warnings));
            };
            report(); // the file is there even if the user keeps the open model
            confirmDiscard([this, path, report] { m_workspace.document.open(path, report); });
        });
    dialog->open();
}

void FileCommands::loadWeights()
{
    askForFile(&m_window, tr("Load weights"), modelFileFilter(), [this](const QString& path) {
        auto* dialog = new LoadWeightsDialog(m_workspace.jobs, m_workspace.document.network(), path,
                                             &m_window);
        connect(dialog, &LoadWeightsDialog::chosen, this,
                [this](const Step& step) { m_workspace.document.apply({step}); });
        dialog->open();
    });
}

void FileCommands::openDemo()
{
    confirmDiscard([this] {
        Workspace::Request request = m_workspace.demo();
        request.evaluate = true;
        m_workspace.open(request);
    });
}

void FileCommands::choosePredictions()
{
    (new PredictionsDialog(m_workspace.evaluator, {}, &m_window))->open();
}

void FileCommands::openDropped(const QStringList& paths)
{
    if (const auto drop = PredictionDrop::from(paths, m_workspace.document.network() != nullptr)) {
        if (drop->isComplete)
            m_workspace.evaluator.openPredictions(drop->request);
        else
            (new PredictionsDialog(m_workspace.evaluator, drop->request, &m_window))->open();
        return;
    }
    QHash<Workspace::FileRole, QString> files;
    for (const QString& path : paths) {
        // With nothing open it can only be meant as a model, and the error will say what it is.
        const bool isFirst = !m_workspace.document.network() && paths.size() == 1;
        const auto role = isFirst ? Workspace::FileRole::Model : Workspace::roleOf(path);
        if (role == Workspace::FileRole::Predictions)
            m_workspace.evaluator.openPredictions({path}); // several make runs to compare
        else
            files[role] = path;
    }
    const Workspace::Request request{
        files[Workspace::FileRole::Model], files[Workspace::FileRole::Recipe],
        files[Workspace::FileRole::Data], files[Workspace::FileRole::Input]};
    if (request.model.isEmpty())
        m_workspace.open(request);
    else
        confirmDiscard([this, request] { m_workspace.open(request); });
}

QString FileCommands::suggestedPath(const QString& ending) const
{
    const QFileInfo model(QDir::cleanPath(fromPath(m_workspace.document.network()->origin().path)));
    // The demo lies in a temporary folder.
    const QDir folder = m_workspace.showsDemo() ? QDir::current() : model.absoluteDir();
    return folder.filePath(model.completeBaseName() + ending);
}

void FileCommands::exportModel(const Document::Callback& onExported)
{
    auto* dialog = new ExportDialog(m_workspace.document, suggestedPath({}), &m_window);
    if (!m_lastExport.first.isEmpty())
        dialog->offer(m_lastExport.first, m_lastExport.second);
    connect(dialog, &ExportDialog::chosen, this,
            [this, onExported](const QString& path, const QString& plan) {
                m_lastExport = {path, plan};
                const auto& preview = m_workspace.preview.result();
                m_workspace.document.exportTo(
                    path, preview ? preview->sample.inputs : NamedTensors(), onExported, plan);
            });
    dialog->open();
}

void FileCommands::applyRecipe()
{
    askForFile(&m_window, tr("Apply a recipe"), tr("Recipes (*.json)"),
               [this](const QString& path) { m_workspace.document.applyRecipeFile(path); });
}

void FileCommands::saveRecipe(const Document::Callback& onSaved)
{
    askForTarget(
        &m_window, tr("Save the recipe"), tr("Recipes (*.json)"), suggestedPath("-recipe.json"),
        [this, onSaved](const QString& path) { m_workspace.document.saveRecipeTo(path, onSaved); });
}

void FileCommands::confirmDiscard(const Document::Callback& proceed)
{
    if (!m_workspace.document.hasUnsavedEdits()) {
        proceed();
        return;
    }
    auto* box = new QMessageBox(QMessageBox::Warning, tr("Unsaved edits"), {}, QMessageBox::Cancel,
                                &m_window);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->setTextFormat(Qt::PlainText);
    box->setText(tr("The edits to %1 have been neither exported nor saved as a recipe.")
                     .arg(fromPath(m_workspace.document.network()->origin().fileName())));
    QPushButton* keep = box->addButton(tr("Export…"), QMessageBox::AcceptRole);
    QPushButton* recipe = box->addButton(tr("Save recipe…"), QMessageBox::AcceptRole);
    QPushButton* discard = box->addButton(QMessageBox::Discard);
    discard->setText(tr("&Discard edits"));
    box->setDefaultButton(keep);
    connect(box, &QDialog::finished, this, [this, box, keep, recipe, discard, proceed] {
        // More edits can be made while the export runs, so ask again after it.
        if (box->clickedButton() == keep)
            exportModel([this, proceed] { confirmDiscard(proceed); });
        else if (box->clickedButton() == recipe)
            saveRecipe([this, proceed] { confirmDiscard(proceed); });
        else if (box->clickedButton() == discard)
            proceed();
    });
    box->open();
}

} // namespace moduscope
