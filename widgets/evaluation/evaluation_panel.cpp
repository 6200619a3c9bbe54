#include "widgets/evaluation/evaluation_panel.h"

#include "model/data/labels/class_mapping.h"
#include "model/data/labels/own_classes.h"
#include "model/document/convert.h"
#include "model/document/workspace.h"
#include "model/inspect/classifier.h"
#include "widgets/common/banner.h"
#include "widgets/common/fields.h"
#include "widgets/common/file_dialogs.h"
#include "widgets/common/focus.h"
#include "widgets/common/plain_text.h"
#include "widgets/dialogs/data_settings_dialog.h"
#include "widgets/evaluation/predictions_dialog.h"
#include "widgets/evaluation/results_view.h"
#include "widgets/evaluation/what_if_bar.h"

#include <QBoxLayout>
#include <QPushButton>

namespace moduscope {
namespace {

QWidget* rowOf(QWidget* label, const QList<QPushButton*>& buttons)
{
    auto* row = new QWidget;
    auto* layout = new QHBoxLayout(row);
    layout->setContentsMargins({});
    layout->addWidget(label, 1);
    for (QPushButton* button : buttons)
        layout->addWidget(button);
    return row;
}

} // namespace

EvaluationPanel::EvaluationPanel(Workspace& workspace, QWidget* parent)
    : QWidget(parent)
    , m_workspace(workspace)
    , m_data(plainLabel())
    , m_settings(newButton("dataSettings", tr("Settings…"),
                           tr("Class names, the mapping of labels, and preprocessing")))
    , m_evaluate(newButton("evaluateButton", tr("Evaluate")))
    , m_imported(plainLabel())
    , m_dataRow(createDataRow())
    , m_whatIf(new WhatIfBar(workspace))
    , m_importRow(createImportRow())
    , m_notes(plainLabel())
    , m_obstacle(new Banner)
    , m_mapLabels(newButton("mapLabels", tr("Map the labels…")))
    , m_newHead(newButton("headForData", {},
                          tr("For fine-tuning on classes that the model does not have")))
    , m_warnings(new Banner)
    , m_hint(hintLabel())
    , m_earlierRuns(newButton("earlierRuns", tr("Show the earlier runs")))
    , m_layout(new QVBoxLayout(this))
{
    m_obstacle->setObjectName("dataObstacle");
    m_warnings->setObjectName("evaluationWarnings");
    m_hint->setObjectName("evaluationHint");
    m_notes->setObjectName("dataNotes");
    m_notes->setForegroundRole(QPalette::PlaceholderText);

    m_layout->setContentsMargins(6, 4, 6, 4);
    m_layout->setSpacing(2);
    m_layout->addWidget(m_dataRow);
    m_layout->addWidget(m_whatIf);
    m_layout->addWidget(m_notes);
    m_layout->addWidget(m_obstacle);
    auto* remedies = new QHBoxLayout;
    remedies->addStretch();
    remedies->addWidget(m_mapLabels);
    remedies->addWidget(m_newHead);
    m_layout->addLayout(remedies);
    m_layout->addWidget(m_importRow);
    m_layout->addWidget(m_warnings);
    m_layout->addWidget(m_hint, 1);
    m_layout->addWidget(m_earlierRuns, 0, Qt::AlignHCenter);

    Evaluator& evaluator = workspace.evaluator;
    connect(m_obstacle, &Banner::answered, this,
            [&workspace](const Answer& answer) { workspace.answer(answer); });
    connect(m_settings, &QPushButton::clicked, this, &EvaluationPanel::editSettings);
    connect(m_mapLabels, &QPushButton::clicked, this, &EvaluationPanel::editSettings);
    connect(m_newHead, &QPushButton::clicked, this, &EvaluationPanel::giveNewHead);
    connect(m_evaluate, &QPushButton::clicked, &evaluator, &Evaluator::start);
    connect(m_earlierRuns, &QPushButton::clicked, this,
            [&evaluator] { evaluator.review(evaluator.runs().back()); });
    connect(&workspace.data, &DataSource::datasetChanged, this, &EvaluationPanel::showData);
    connect(&evaluator, &Evaluator::resultChanged, this, &EvaluationPanel::showResult);
    connect(&evaluator, &Evaluator::stateChanged, this, &EvaluationPanel::showState);
    showData();
}

QWidget* EvaluationPanel::createDataRow()
{
    QPushButton* folder = newButton("chooseFolder", tr("Image folder…"));
    QPushButton* file =
        newButton("chooseFile", tr("Data file…"), tr("A table, tensors, IDX or text"));
    connect(folder, &QPushButton::clicked, this, &EvaluationPanel::chooseFolder);
    connect(file, &QPushButton::clicked, this, &EvaluationPanel::chooseFile);
    return rowOf(m_data, {folder, file, m_settings, m_evaluate});
}

QWidget* EvaluationPanel::createImportRow()
{
    QPushButton* names = newButton("predictionSettings", tr("Class names and label map…"));
    connect(names, &QPushButton::clicked, this, [this] {
        Evaluator& evaluator = m_workspace.evaluator;
        (new PredictionsDialog(evaluator, evaluator.result()->files, this))->open();
    });
    return rowOf(m_imported, {names});
}

void EvaluationPanel::chooseFolder()
{
    askForFolder(this, tr("Open a folder of class folders"),
                 [this](const QString& path) { openData(path); });
}

void EvaluationPanel::chooseFile()
{
    const QString tables = "*.csv *.tsv *.txt";
    const QString tensors = "*.npz *.safetensors *.pt *.pth";
    const QString idx = "*-ubyte *-ubyte.gz *.idx *.idx.gz";
    const QString text = "*.jsonl *.ndjson *.conll *.conllu *.iob *.iob2 *.bio *.txt";
    askForFile(this, tr("Open labelled data"),
               tr("All data (%1 %2 %3 %4);;Tables of image paths, features or text (%1);;"
                  "Tensors (%2);;IDX files, as of MNIST (%3);;JSON Lines and CoNLL (%4)")
                   .arg(tables, tensors, idx, text),
               [this](const QString& path) { openData(path); });
}

void EvaluationPanel::showComparison()
{
    if (m_results != nullptr)
        m_results->showComparison();
}

void EvaluationPanel::openData(const QString& path)
{
    m_workspace.data.open(path, m_workspace.data.options());
}

void EvaluationPanel::editSettings()
{
    (new DataSettingsDialog(m_workspace.data, this))->open();
}

void EvaluationPanel::giveNewHead()
{
    const auto classes = double(ownClassCount(*m_workspace.data.dataset()));
    m_workspace.document.apply({Step{.op = "head", .options = {{"classes", classes}}}});
}

void EvaluationPanel::sendSample(const RunPtr& run, int64_t sample)
{
    // Data that was read again with other settings still has the same samples.
    const auto& open = m_workspace.data.dataset();
    if (!run->network) {
        emit m_workspace.reporter.done(tr("Predictions made elsewhere have no inputs to show."),
                                       {});
    } else if (!run->dataset) {
        emit m_workspace.reporter.failed(
            {tr("The data of this run has changed or vanished: %1").arg(fromPath(run->data.path))});
    } else if (!open || open->path() != run->dataset->path()
               || open->size() != run->dataset->size()) {
        emit m_workspace.reporter.failed(
            {tr("To see this sample's activations, open its data again: %1")
                 .arg(fromPath(run->dataset->path()))});
    } else {
        m_workspace.data.setSampleIndex(sample);
        emit sampleSent();
    }
}

void EvaluationPanel::showData()
{
    const auto& dataset = m_workspace.data.dataset();
    const QString path = dataset ? fromPath(dataset->path()) : QString();
    m_data->setText(dataset ? tr("Data: %1, %2")
                                  .arg(path.section('/', -1, -1, QString::SectionSkipEmpty),
                                       toQt(counted(dataset->size(), "sample")))
                            : tr("No data"));
    QStringList notes = dataset ? toQt(dataset->notes()) : QStringList();
    if (dataset && m_workspace.showsDemo()
        && dataset->path().parent_path()
            == m_workspace.document.network()->origin().path.parent_path())
        notes.prepend(tr("Fashion-MNIST test images by Zalando Research (MIT licence)."));
    m_notes->setText(notes.join(' '));
    m_data->setToolTip(dataset ? plainToolTip((QStringList{path} + notes).join('\n')) : QString());

    const QString obstacle = dataset ? toQt(dataset->obstacle()) : QString();
    m_mapLabels->setVisible(!obstacle.isEmpty());
    const int64_t classes = dataset ? ownClassCount(*dataset) : 0;
    const int64_t modelClasses = dataset ? likelyClassCount(*m_workspace.document.network()) : 0;
    m_newHead->setText(tr("New head for %L1 classes").arg(classes));
    // A head of the same size would keep the names that are in the way.
    m_newHead->setVisible(classes > 1
                          && (obstacle.isEmpty() ? dataset->classOrder().isGuessed
                                      && dataset->classOrder().classes > 0
                                      && classes != modelClasses
                                                 : classes != std::ssize(dataset->classNames())));
    if (!obstacle.isEmpty()) {
        m_obstacle->showProblem({tr("The data cannot be evaluated yet: %1.").arg(obstacle)});
    } else if (dataset && dataset->question()) {
        Problem question = Problem::from(*dataset->question());
        question.message = tr("The data cannot be evaluated yet: %1").arg(question.message);
        m_obstacle->showProblem(question);
    } else {
        m_obstacle->hide();
    }
    showState();
}

void EvaluationPanel::showResult()
{
    const RunPtr& run = m_workspace.evaluator.result();
    if (run && m_results == nullptr) {
        m_results = new ResultsView(m_workspace);
        m_layout->addWidget(m_results, 1);
        insertIntoTabOrder(*m_earlierRuns, *m_results);
        connect(m_results, &ResultsView::sampleChosen, this, &EvaluationPanel::sendSample);
    }
    if (m_results != nullptr)
        m_results->setVisible(run != nullptr);
    m_imported->setText(run ? tr("Predictions: %1").arg(run->dataName()) : QString());
}

QString EvaluationPanel::hintText() const
{
    const auto& dataset = m_workspace.data.dataset();
    if (m_workspace.evaluator.isRunning())
        return tr("Evaluating…");
    if (!dataset)
        return tr(
            "Choose or drop labelled data: a folder with one folder of images for each class; "
            "a table of image paths, features or text; tensors; IDX files; JSON Lines or "
            "CoNLL.");
    if (!dataset->obstacle().empty())
        return tr("Map the data's labels to the model's classes, then press Evaluate. To fine-tune "
                  "on new classes, give the model a new head and go to the Freeze plan tab.");
    return dataset->hasLabels() ? tr("Press Evaluate to get the confusion matrix and the report.")
                                : tr("The data has no labels, so it cannot be evaluated.");
}

void EvaluationPanel::showState()
{
    const Evaluator& evaluator = m_workspace.evaluator;
    const Snapshot& network = m_workspace.document.network();
    const auto& dataset = m_workspace.data.dataset();
    const RunPtr& run = evaluator.result();
    m_dataRow->setVisible(network && network->isRunnable());
    m_whatIf->setVisible(evaluator.canStart());
    m_importRow->setVisible(run && !run->network);
    setEnabledGently(*m_evaluate, evaluator.canStart() && !evaluator.isRunning());
    // Once the data has been evaluated its notes give way to the matrix, and stay in the tooltip.
    const bool isOfOpenData = run && run->dataset == dataset;
    m_notes->setVisible(dataset && !isOfOpenData);
    m_hint->setVisible(!run);
    m_hint->setText(hintText());
    m_earlierRuns->setVisible(!run && !evaluator.runs().empty());

    QStringList warnings =
        dataset && !dataset->question() ? toQt(dataset->warnings()) : QStringList();
    if (dataset && !dataset->hasLabels() && dataset->obstacle().empty())
        warnings.prepend(
            tr("The data has no labels. In a file of tensors they are named “labels”."));
    if (run && (isOfOpenData || !run->dataset || !dataset))
        warnings = toQt(run->evaluation.warnings);
    m_warnings->showNews(std::nullopt, warnings);
}

} // namespace moduscope
