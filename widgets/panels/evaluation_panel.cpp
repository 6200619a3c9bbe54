#include "widgets/panels/evaluation_panel.h"

#include "model/document/convert.h"
#include "model/document/workspace.h"
#include "widgets/common/banner.h"
#include "widgets/common/file_dialogs.h"
#include "widgets/common/plain_text.h"
#include "widgets/dialogs/data_settings_dialog.h"
#include "widgets/panels/results_view.h"

#include <QBoxLayout>
#include <QPushButton>

namespace moduscope {

EvaluationPanel::EvaluationPanel(Workspace& workspace, QWidget* parent)
    : QWidget(parent)
    , m_workspace(workspace)
    , m_data(plainLabel())
    , m_settings(new QPushButton(tr("Settings…")))
    , m_evaluate(new QPushButton(tr("Evaluate")))
    , m_notes(plainLabel())
    , m_warnings(new Banner)
    , m_results(new ResultsView(workspace.reporter))
    , m_hint(hintLabel())
{
    auto* folder = new QPushButton(tr("Image folder…"));
    auto* file = new QPushButton(tr("Tensor file…"));
    folder->setObjectName("chooseFolder");
    file->setObjectName("chooseFile");
    m_settings->setObjectName("dataSettings");
    m_settings->setToolTip(tr("Class names and image preprocessing"));
    m_evaluate->setObjectName("evaluateButton");
    m_warnings->setObjectName("evaluationWarnings");
    m_notes->setObjectName("dataNotes");
    m_notes->setForegroundRole(QPalette::PlaceholderText);
    m_results->hide();

    auto* dataRow = new QHBoxLayout;
    dataRow->addWidget(m_data, 1);
    for (QPushButton* button : {folder, file, m_settings, m_evaluate})
        dataRow->addWidget(button);
    auto* layout = new QVBoxLayout(this);
    layout->addLayout(dataRow);
    layout->addWidget(m_notes);
    layout->addWidget(m_warnings);
    layout->addWidget(m_results, 1);
    layout->addWidget(m_hint, 1);

    Evaluator& evaluator = workspace.evaluator;
    connect(folder, &QPushButton::clicked, this, &EvaluationPanel::chooseFolder);
    connect(file, &QPushButton::clicked, this, &EvaluationPanel::chooseFile);
    connect(m_settings, &QPushButton::clicked, this, &EvaluationPanel::editSettings);
    connect(m_evaluate, &QPushButton::clicked, &evaluator, &Evaluator::start);
    connect(&workspace.data, &DataSource::datasetChanged, this, &EvaluationPanel::showData);
    connect(&evaluator, &Evaluator::stateChanged, this, &EvaluationPanel::showState);
    connect(&evaluator, &Evaluator::resultChanged, this,
            [this, &evaluator] { m_results->setResult(evaluator.result()); });
}

void EvaluationPanel::chooseFolder()
{
    askForFolder(this, tr("Open a folder of class folders"),
                 [this](const QString& path) { openData(path); });
}

void EvaluationPanel::chooseFile()
{
    askForFile(this, tr("Open a file of tensors"), tr("Tensors (*.npz *.safetensors)"),
               [this](const QString& path) { openData(path); });
}

void EvaluationPanel::openData(const QString& path)
{
    m_workspace.data.open(path, m_workspace.data.options());
}

void EvaluationPanel::editSettings()
{
    (new DataSettingsDialog(m_workspace.data, this))->open();
}

void EvaluationPanel::showData()
{
    const auto& dataset = m_workspace.data.dataset();
    m_notes->setVisible(dataset != nullptr);
    if (!dataset) {
        m_data->setText(tr("No data"));
        m_data->setToolTip({});
        return;
    }
    const QString path = fromPath(dataset->path());
    m_data->setText(tr("Data: %1, %2")
                        .arg(path.section('/', -1, -1, QString::SectionSkipEmpty),
                             toQt(counted(dataset->size(), "sample"))));
    m_data->setToolTip(plainToolTip(path));
    QStringList notes = toQt(dataset->notes());
    const std::filesystem::path& model = m_workspace.document.network()->origin().path;
    if (m_workspace.showsDemo() && dataset->path().parent_path() == model.parent_path())
        notes.prepend(tr("Fashion-MNIST test images by Zalando Research (MIT licence)."));
    m_notes->setText(notes.join(' '));
}

void EvaluationPanel::showState()
{
    const Evaluator& evaluator = m_workspace.evaluator;
    const auto& dataset = m_workspace.data.dataset();
    const auto& result = evaluator.result();
    m_evaluate->setEnabled(dataset && !dataset->labels().empty() && !evaluator.isRunning());
    m_hint->setVisible(!result);
    if (evaluator.isRunning())
        m_hint->setText(tr("Evaluating…"));
    else if (dataset)
        m_hint->setText(tr("Press Evaluate to get the confusion matrix and the report."));
    else
        m_hint->setText(tr(
            "Choose or drop labelled data: a folder with one folder of JPEG or PNG images for each "
            "class, or an .npz file with the model's inputs and “labels”."));

    QStringList warnings = dataset ? toQt(dataset->warnings()) : QStringList();
    if (dataset && dataset->labels().empty())
        warnings.prepend(tr("The file has no tensor named “labels”, so it cannot be evaluated."));
    if (result && !evaluator.isStale())
        warnings = toQt(result->evaluation.warnings);
    m_results->setStale(evaluator.isStale());
    m_warnings->showWarnings(warnings);
}

} // namespace moduscope
