#include "widgets/panels/evaluation/evaluation_panel.h"

#include "model/data/labels/own_classes.h"
#include "model/document/baseline.h"
#include "model/document/convert.h"
#include "model/document/data_source.h"
#include "model/document/document.h"
#include "model/document/evaluator.h"
#include "model/document/live_evaluation.h"
#include "model/document/scratch_folder.h"
#include "model/document/window_words.h"
#include "model/inspect/classifier.h"
#include "widgets/common/banner.h"
#include "widgets/common/commands.h"
#include "widgets/common/fields.h"
#include "widgets/common/focus.h"
#include "widgets/common/plain_text.h"
#include "widgets/dialogs/predictions_dialog.h"
#include "widgets/panels/evaluation/run_summary.h"

#include <QAction>
#include <QBoxLayout>
#include <QCheckBox>
#include <QLabel>
#include <QMenu>
#include <QPushButton>

namespace moduscope {

EvaluationPanel::EvaluationPanel(Document& document, DataSource& data, Evaluator& evaluator,
                                 LiveEvaluation& live, Baseline& baseline,
                                 const ScratchFolder& scratch, const Commands& commands)
    : m_document(document)
    , m_data(data)
    , m_evaluator(evaluator)
    , m_live(live)
    , m_scratch(scratch)
    , m_commands(commands)
    , m_summary(new RunSummary(evaluator, live, baseline))
    , m_save(buttonFor(*commands.results->menuAction()))
    , m_imported(plainLabel())
    , m_importSettings(newButton("predictionSettings", tr("Class names and label map…")))
    , m_warnings(new Banner)
    , m_dataPart(new QWidget)
    , m_dataName(plainLabel())
    , m_notes(plainLabel())
    , m_obstacle(new Banner)
    , m_mapLabels(newButton("mapLabels", tr("Map the labels…")))
    , m_newHead(newButton("headForData", {},
                          tr("For fine-tuning on classes that the model does not have")))
    , m_chooseFolder(buttonFor(*commands.openImages))
    , m_chooseFile(buttonFor(*commands.openData))
    , m_evaluate(newButton("evaluateButton", tr("Evaluate")))
    , m_liveBox(new QCheckBox(tr("Live")))
    , m_keep(newButton("keepRun", tr("Keep run"),
                       tr("Keep the live run, which the next one would replace")))
{
    m_save->setObjectName("saveResults");
    m_obstacle->setObjectName("dataObstacle");
    m_warnings->setObjectName("evaluationWarnings");
    m_notes->setObjectName("dataNotes");
    m_notes->setForegroundRole(QPalette::PlaceholderText);
    m_liveBox->setObjectName("live");
    m_liveBox->setToolTip(tr("Evaluate again after each edit that changes the outputs (Shift+F5)"));
    createLayout();

    connect(m_obstacle, &Banner::answered, this,
            [this](const Answer& answer) { m_data.answer(answer); });
    connect(m_mapLabels, &QPushButton::clicked, commands.dataSettings, &QAction::trigger);
    connect(m_newHead, &QPushButton::clicked, &data, &DataSource::giveNewHead);
    connect(m_evaluate, &QPushButton::clicked, &evaluator, &Evaluator::start);
    connect(m_liveBox, &QCheckBox::clicked, &live, &LiveEvaluation::setOn);
    connect(m_keep, &QPushButton::clicked, &evaluator, &Evaluator::keepLiveRun);
    connect(m_importSettings, &QPushButton::clicked, this, [this] {
        (new PredictionsDialog(m_evaluator, m_evaluator.result()->files, this))->open();
    });
    connect(&data, &DataSource::datasetChanged, this, &EvaluationPanel::showData);
    connect(&data, &DataSource::readingChanged, this, &EvaluationPanel::showData);
    connect(&evaluator, &Evaluator::stateChanged, this, &EvaluationPanel::showState);
    connect(&live, &LiveEvaluation::switched, this, &EvaluationPanel::showState);
    showData();
}

void EvaluationPanel::createLayout()
{
    QPushButton* settings = buttonFor(*m_commands.dataSettings);
    auto* heading = new QHBoxLayout;
    heading->addWidget(headingLabel(tr("Data")), 1);
    heading->addWidget(settings);
    auto* controls = new QHBoxLayout;
    controls->addWidget(m_evaluate);
    controls->addWidget(m_liveBox, 1);
    controls->addWidget(m_keep);

    auto* dataLayout = new QVBoxLayout(m_dataPart);
    dataLayout->setContentsMargins({});
    dataLayout->addLayout(heading);
    for (QWidget* widget : std::initializer_list<QWidget*>{m_dataName, m_chooseFolder, m_chooseFile,
                                                           m_obstacle, m_mapLabels, m_newHead})
        dataLayout->addWidget(widget);
    dataLayout->addLayout(controls);
    dataLayout->addWidget(m_notes);

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(10, 8, 10, 8);
    layout->setSpacing(8);
    layout->addWidget(m_summary);
    layout->addWidget(m_warnings);
    layout->addWidget(m_save, 0, Qt::AlignLeft);
    layout->addWidget(m_imported);
    layout->addWidget(m_importSettings, 0, Qt::AlignLeft);
    layout->addWidget(m_dataPart);
    layout->addStretch();
    setFocusProxy(m_evaluate);
}

void EvaluationPanel::showData()
{
    const auto& dataset = m_data.dataset();
    const QString path = dataset ? fromPath(dataset->path()) : QString();
    m_dataName->setText(dataset
                            ? tr("%1, %2").arg(path.section('/', -1, -1, QString::SectionSkipEmpty),
                                               toQt(counted(dataset->size(), "sample")))
                            : m_data.isReading() ? tr("Reading the data…")
                                                 : tr("No data"));
    QStringList notes = dataset ? toQt(dataset->notes()) : QStringList();
    if (dataset && m_scratch.isOfDemo(dataset->path()))
        notes.prepend(tr("Fashion-MNIST test images by Zalando Research (MIT licence)."));
    m_notes->setText(inWindowWords(notes.join('\n')));
    m_dataName->setToolTip(dataset ? plainToolTip((QStringList{path} + notes).join('\n'))
                                   : QString());

    const QString obstacle = dataset ? toQt(dataset->obstacle()) : QString();
    m_mapLabels->setVisible(!obstacle.isEmpty());
    const int64_t classes = dataset ? ownClassCount(*dataset) : 0;
    const int64_t modelClasses = dataset ? likelyClassCount(*m_document.network()) : 0;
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

void EvaluationPanel::showState()
{
    const Evaluator& runs = m_evaluator;
    const Snapshot& network = m_document.network();
    const auto& dataset = m_data.dataset();
    const RunPtr& run = runs.result();
    m_summary->setVisible(run != nullptr);
    m_save->setVisible(run != nullptr);
    m_imported->setText(run ? tr("Predictions: %1").arg(run->dataName()) : QString());
    m_imported->setVisible(run && !run->network);
    m_importSettings->setVisible(run && !run->network);
    m_dataPart->setVisible(!run || (network && network->isRunnable()));
    m_chooseFolder->setVisible(!dataset);
    m_chooseFile->setVisible(!dataset);
    m_notes->setVisible(dataset != nullptr);
    setEnabledGently(*m_evaluate, runs.canStart() && !runs.isRunning());
    m_liveBox->setEnabled(runs.canStart());
    m_liveBox->setChecked(m_live.isOn());
    m_keep->setVisible(m_live.isOn() || runs.liveRun());
    setEnabledGently(*m_keep, run && run == runs.liveRun());

    QStringList warnings =
        dataset && !dataset->question() ? toQt(dataset->warnings()) : QStringList();
    if (dataset && !dataset->hasLabels() && dataset->obstacle().empty())
        warnings.prepend(
            tr("The data has no labels. In a file of tensors they are named “labels”."));
    if (run && (run->dataset == dataset || !run->dataset || !dataset))
        warnings = toQt(run->evaluation.warnings);
    m_warnings->showNews(std::nullopt, warnings);
}

} // namespace moduscope
