#include "app/gui/file_commands.h"

#include "model/base/mapped_file.h"
#include "model/document/convert.h"
#include "model/document/prediction_drop.h"
#include "widgets/common/file_dialogs.h"
#include "widgets/dialogs/architecture_dialog.h"
#include "widgets/dialogs/export_dialog.h"
#include "widgets/dialogs/import_dialog.h"
#include "widgets/dialogs/load_weights_dialog.h"
#include "widgets/dialogs/predictions_dialog.h"

#include <QDir>
#include <QMessageBox>
#include <QPushButton>
#include <QRegularExpression>

namespace moduscope {
namespace {

Departure departureFor(const QString& path)
{
    return isProject(toPath(path)) ? Departure::OtherProject : Departure::OtherModel;
}

QMessageBox* newQuestion(const QString& title, const QString& text, QWidget& window)
{
    auto* box = new QMessageBox(QMessageBox::Warning, title, {}, QMessageBox::Cancel, &window);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->setTextFormat(Qt::PlainText);
    box->setText(text);
    return box;
}

} // namespace

FileCommands::FileCommands(Workspace& workspace, QWidget& window)
    : m_workspace(workspace)
    , m_window(window)
{
    connect(&workspace.document, &Document::opened, this, [this] { m_lastExport = {}; });
    connect(&workspace.project, &ProjectKeeper::modelMissing, this, &FileCommands::locateModel);
}

void FileCommands::chooseModel()
{
    const QString filter = tr("Models and projects")
        + modelFileFilter().replace(QRegularExpression(".*\\("), " (*.moduscope ");
    askForFile(&m_window, tr("Open a model or a project"), filter,
               [this](const QString& path) { openModel(path); });
}

void FileCommands::openModel(const QString& path)
{
    confirmDiscard(departureFor(path), [this, path] { m_workspace.open({path}); });
}

void FileCommands::reload()
{
    m_workspace.source.compareWithFile([this](bool hasChanged) {
        if (hasChanged)
            confirmDiscard(Departure::Reload, [this] { m_workspace.project.reload(); });
        else
            emit m_workspace.reporter.done(tr("The file has the model that is open."), {});
    });
}

void FileCommands::locateModel(const ProjectKeeper::Request& request, const QString& model)
{
    QMessageBox* box = newQuestion(
        tr("Model not found"), tr("The project's model is no longer at\n%1").arg(model), m_window);
    const auto reopen = [this, request](const QString& path) {
        m_workspace.project.open({request.path, path, request.isAutosave, request.onOpened});
    };
    connect(box->addButton(tr("Locate the &file…"), QMessageBox::AcceptRole), &QPushButton::clicked,
            this, [this, reopen] {
                askForFile(&m_window, tr("Locate the model"), modelFileFilter(), reopen);
            });
    connect(box->addButton(tr("Locate the f&older…"), QMessageBox::AcceptRole),
            &QPushButton::clicked, this,
            [this, reopen] { askForFolder(&m_window, tr("Locate the model"), reopen); });
    box->open();
}

void FileCommands::chooseModelFolder()
{
    askForFolder(&m_window, tr("Open a folder of weights"),
                 [this](const QString& path) { openModel(path); });
}

void FileCommands::openKey(const QString& key)
{
    const QString path = fromPath(m_workspace.document.network()->origin().path);
    confirmDiscard(Departure::OtherModel,
                   [this, path, key] { m_workspace.open({.model = path, .key = key}); });
}

void FileCommands::importModel(const QString& name)
{
    const Snapshot& network = m_workspace.document.network();
    const Origin none;
    const Origin& offered = network && !network->hasProgram() ? network->origin() : none;
    auto* dialog = new ImportDialog(
        m_workspace.jobs,
        fromPath(offered.files.empty() ? offered.path : offered.files.front()->path()),
        toQt(offered.key), &m_window);
    if (!name.isEmpty())
        dialog->setName(name);
    connect(dialog, &ImportDialog::imported, this,
            [this](const QString& path, const ImportResult& result) {
                const auto report = [this, path, result] {
                    emit m_workspace.reporter.done(tr("Imported %1. %2 %3")
                                                       .arg(QFileInfo(path).fileName(),
                                                            toQt(result.summary()),
                                                            toQt(join(result.notes, " ")))
                                                       .trimmed(),
                                                   toQt(result.warnings));
                };
                report(); // the file is there even if the user keeps the open model
                confirmDiscard(Departure::OtherModel,
                               [this, path, report] { m_workspace.document.open(path, report); });
            });
    dialog->open();
}

void FileCommands::chooseArchitecture(const QString& code)
{
    auto* dialog = new ArchitectureDialog(m_workspace.document, m_workspace.builder,
                                          m_workspace.jobs, &m_window);
    dialog->open();
    if (!code.isEmpty())
        dialog->survey(code);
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

void FileCommands::compareWeights()
{
    askForFile(&m_window, tr("Compare with"), modelFileFilter(),
               [this](const QString& path) { m_workspace.comparer.compareWith(path); });
}

void FileCommands::chooseImageFolder()
{
    askForFolder(&m_window, tr("Open a folder of class folders, or of images and masks"),
                 [this](const QString& path) { m_workspace.open({.data = path}); });
}

void FileCommands::chooseDataFile()
{
    const QString tables = "*.csv *.tsv *.txt *.parquet *.xlsx";
    const QString tensors = "*.npz *.safetensors *.pt *.pth";
    const QString idx = "*-ubyte *-ubyte.gz *.idx *.idx.gz";
    const QString text = "*.jsonl *.ndjson *.conll *.conllu *.iob *.iob2 *.bio *.txt";
    askForFile(&m_window, tr("Open labelled data"),
               tr("All data (%1 %2 %3 %4 %5);;Tables of files, features or text (%1);;Boxes from "
                  "COCO or YOLO (%5);;Tensors "
                  "(%2);;IDX files, as of MNIST (%3);;Plain text, JSON Lines and CoNLL (%4)")
                   .arg(tables, tensors, idx, text, "*.json *.yaml *.yml"),
               [this](const QString& path) { m_workspace.open({.data = path}); });
}

void FileCommands::chooseInput()
{
    askForFile(&m_window, tr("Input"),
               tr("Images, sounds and tensors (*.wav *.flac *.ogg *.mp3 *.jpg *.jpeg *.JPEG *.png "
                  "*.webp *.bmp *.tif *.tiff *.gif "
                  "*.ppm *.pgm *.npy *.npz *.safetensors *.pt)"),
               [this](const QString& path) { m_workspace.data.setInputFile(path); });
}

void FileCommands::openDemo(const Document::Callback& onAgreed)
{
    confirmDiscard(Departure::OtherModel, [this, onAgreed] {
        onAgreed();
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
    Workspace::Request request{files[Workspace::FileRole::Model],
                               files[Workspace::FileRole::Recipe], files[Workspace::FileRole::Data],
                               files[Workspace::FileRole::Input]};
    request.onData = [this] {
        if (m_workspace.builder.applies() && m_workspace.data.dataset()->hasLabels())
            emit evaluationWanted();
    };
    if (request.model.isEmpty())
        m_workspace.open(request);
    else
        confirmDiscard(departureFor(request.model), [this, request] { m_workspace.open(request); });
}

QString FileCommands::suggestedPath(const QString& ending) const
{
    const Origin& origin = m_workspace.document.network()->origin();
    const QFileInfo model(QDir::cleanPath(fromPath(origin.path)));
    // Hugging Face's cache is no place for one's own files.
    const bool isCached = model.absoluteFilePath().contains("/models--");
    const QDir folder =
        isCached || m_workspace.showsTemporaryModel() ? QDir::current() : model.absoluteDir();
    return folder.filePath((model.isDir() ? fromPath(origin.fileName()) : model.completeBaseName())
                           + ending);
}

void FileCommands::exportModel(const Document::Callback& onExported)
{
    auto* dialog = new ExportDialog(m_workspace.document, suggestedPath({}), &m_window);
    if (m_lastExport)
        dialog->offer(*m_lastExport);
    connect(dialog, &ExportDialog::chosen, this, [this, onExported](const ExportTargets& targets) {
        m_lastExport = targets;
        const PreviewResult* preview = m_workspace.preview.complete();
        m_workspace.document.exportTo(targets, preview ? preview->sample.inputs : NamedTensors(),
                                      onExported, m_workspace.evaluator.lastOfOpenModel());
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
    askForTarget(&m_window, tr("Save the recipe"), tr("Recipes (*.json)"),
                 suggestedPath("-recipe.json"), [this, onSaved](const QString& path) {
                     m_workspace.document.saveRecipeTo(path, onSaved, m_workspace.scratch.path());
                 });
}

void FileCommands::saveProject(const Document::Callback& onSaved)
{
    if (m_workspace.project.path().isEmpty())
        saveProjectAs(onSaved);
    else
        m_workspace.project.save(m_workspace.project.path(), onSaved);
}

void FileCommands::saveProjectAs(const Document::Callback& onSaved)
{
    const QString known = m_workspace.project.path();
    askForTarget(&m_window, tr("Save the project"), tr("Moduscope projects (*.moduscope)"),
                 known.isEmpty() ? suggestedPath(".moduscope") : known,
                 [this, onSaved](const QString& path) { m_workspace.project.save(path, onSaved); });
}

void FileCommands::confirmDiscard(Departure departure, const Document::Callback& proceed)
{
    const UnsavedWork work = m_workspace.project.unsavedWork(departure);
    if (work.isEmpty()) {
        proceed();
        return;
    }
    const bool losesChanges = work.hasChanges;
    const QString project = QFileInfo(m_workspace.project.path()).fileName();
    const QStringList results = work.results + work.underWay;
    QStringList sentences;
    if (losesChanges) {
        sentences.append(
            project.isEmpty()
                ? tr("The edits to %1 have been neither saved nor exported.")
                      .arg(fromPath(m_workspace.document.network()->origin().fileName()))
                : tr("%1 has changes that are not saved.").arg(project));
    }
    if (!results.isEmpty())
        sentences.append((losesChanges ? tr("This also discards %1.") : tr("This discards %1."))
                             .arg(QLocale(QLocale::English, QLocale::UnitedKingdom)
                                      .createSeparatedList(results)));
    QMessageBox* box = newQuestion(tr("Unsaved work"), sentences.join(' '), m_window);
    // More edits can be made while an export runs, so ask again after it.
    const Document::Callback askAgain = [this, departure, proceed] {
        confirmDiscard(departure, proceed);
    };
    QHash<QAbstractButton*, Document::Callback> answers;
    const auto offer = [&](const QString& text, QMessageBox::ButtonRole role,
                           const Document::Callback& answer) {
        QPushButton* button = box->addButton(text, role);
        answers.insert(button, answer);
        return button;
    };
    box->setDefaultButton(QMessageBox::Cancel);
    // A project keeps all of it, but only with a model.
    if (work.canBeSaved() && m_workspace.document.network()) {
        box->setDefaultButton(offer(project.isEmpty() ? tr("&Save project…") : tr("&Save project"),
                                    QMessageBox::AcceptRole,
                                    [this, askAgain] { saveProject(askAgain); }));
    }
    if (losesChanges && project.isEmpty()) {
        offer(tr("&Export…"), QMessageBox::AcceptRole, [this, askAgain] { exportModel(askAgain); });
        offer(tr("Save &recipe…"), QMessageBox::AcceptRole,
              [this, askAgain] { saveRecipe(askAgain); });
    }
    offer(!results.isEmpty()      ? tr("&Discard")
              : project.isEmpty() ? tr("&Discard edits")
                                  : tr("&Discard changes"),
          QMessageBox::DestructiveRole, proceed);
    connect(box, &QDialog::finished, this, [box, answers] {
        if (const Document::Callback answer = answers.value(box->clickedButton()))
            answer();
    });
    box->open();
}

} // namespace moduscope
