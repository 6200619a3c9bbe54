#include "widgets/panels/layers/layers_panel.h"

#include "model/document/convert.h"
#include "model/document/data_source.h"
#include "model/document/document.h"
#include "model/document/module_selection.h"
#include "widgets/common/banner.h"
#include "widgets/common/commands.h"
#include "widgets/common/next_step.h"
#include "widgets/common/plain_text.h"
#include "widgets/panels/layers/layer_plot.h"
#include "widgets/panels/layers/remark_line.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QMenu>
#include <QPushButton>
#include <QSpinBox>
#include <QStackedWidget>
#include <QTabBar>

#include <limits>

namespace moduscope {

LayersPanel::LayersPanel(Document& document, ModuleSelection& selection, DataSource& data,
                         LayerStudy& layers, const Commands& commands)
    : m_document(document)
    , m_selection(selection)
    , m_data(data)
    , m_commands(commands)
    , m_study(layers)
    , m_measures(new QTabBar)
    , m_comparison(new QComboBox)
    , m_objective(new QComboBox)
    , m_class(new QSpinBox)
    , m_sample(plainLabel())
    , m_banner(new Banner)
    , m_soundness(new RemarkLine("layersSoundness"))
    , m_verdict(new RemarkLine("layersVerdict"))
    , m_pages(new QStackedWidget)
    , m_plot(new LayerPlot)
    , m_hint(new NextStep("layersHint", "graph-up"))
    , m_details(plainLabel())
{
    m_measures->setObjectName("layersMeasure");
    m_measures->setExpanding(false);
    // In the order of LayerSeries::Measure.
    for (const QString& title : {tr("Mean"), tr("Spread"), tr("Zeros"), tr("Time"), tr("Drift"),
                                 tr("Gradients"), tr("Parameter gradients")})
        m_measures->addTab(title);
    m_banner->setObjectName("layersProblem");
    connect(m_banner, &Banner::answered, this,
            [this](const Answer& answer) { m_data.answer(answer); });

    m_details->setObjectName("layersDetails");
    m_pages->addWidget(m_hint);
    m_pages->addWidget(m_plot);

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(8, 0, 8, 8);
    layout->addWidget(m_measures);
    layout->addLayout(createControls());
    layout->addWidget(m_banner);
    layout->addWidget(m_soundness);
    layout->addWidget(m_verdict);
    layout->addWidget(m_pages, 1);
    layout->addWidget(m_details);

    connect(&m_study, &LayerStudy::changed, this, &LayersPanel::showAnswer);
    connect(&document, &Document::edited, this, &LayersPanel::showAnswer);
    connect(&document, &Document::opened, this, [this] { m_class->setValue(-1); });
    connect(&selection, &ModuleSelection::currentChanged, this, &LayersPanel::showFocus);
    connect(m_measures, &QTabBar::currentChanged, this, &LayersPanel::ask);
    connect(m_plot, &LayerPlot::chosen, this, &LayersPanel::choose);
    connect(m_soundness, &RemarkLine::chosen, this, &LayersPanel::choose);
    connect(m_verdict, &RemarkLine::chosen, this, &LayersPanel::choose);
    ask();
}

QLayout* LayersPanel::createControls()
{
    m_comparison->setObjectName("layersComparison");
    m_comparison->setAccessibleName(tr("Comparison"));
    m_comparison->addItem(tr("The edited model against the file's"));
    m_comparison->addItem(tr("bfloat16 against full precision"), int(Precision::BFloat16));
    m_comparison->addItem(tr("float16 against full precision"), int(Precision::Float16));
    m_objective->setObjectName("layersObjective");
    m_objective->setAccessibleName(tr("Objective"));
    m_objective->addItem(tr("The score of"), int(Objective::Kind::Score));
    m_objective->addItem(tr("The loss against"), int(Objective::Kind::Loss));
    m_class->setObjectName("layersClass");
    m_class->setAccessibleName(tr("Class"));
    m_class->setRange(-1, std::numeric_limits<int>::max());
    m_class->setValue(-1);
    m_class->setPrefix(tr("class "));
    m_class->setSpecialValueText(tr("the top class"));
    m_class->setKeyboardTracking(false);
    m_sample->setForegroundRole(QPalette::PlaceholderText);
    auto* again = new QPushButton(tr("Run again"));
    again->setObjectName("layersAgain");

    connect(m_comparison, &QComboBox::currentIndexChanged, this, &LayersPanel::ask);
    connect(m_objective, &QComboBox::currentIndexChanged, this, &LayersPanel::ask);
    connect(m_class, &QSpinBox::valueChanged, this, &LayersPanel::ask);
    connect(again, &QPushButton::clicked, &m_study, &LayerStudy::runAgain);

    auto* row = new QHBoxLayout;
    row->addWidget(m_comparison);
    row->addWidget(m_objective);
    row->addWidget(m_class);
    row->addWidget(m_sample, 1);
    row->addWidget(again);
    return row;
}

void LayersPanel::showEvent(QShowEvent* /*event*/)
{
    m_study.setActive(true);
    showAnswer();
}

void LayersPanel::hideEvent(QHideEvent* /*event*/)
{
    m_study.setActive(false);
}

void LayersPanel::ask()
{
    using Kind = LayerQuestion::Kind;
    LayerQuestion question{kindFor(LayerSeries::Measure(m_measures->currentIndex()))};
    if (question.kind == Kind::Gradients)
        question.objective = {Objective::Kind(m_objective->currentData().toInt()),
                              m_class->value()};
    if (question.kind == Kind::Drift && m_comparison->currentData().isValid())
        question.precision = Precision(m_comparison->currentData().toInt());
    m_comparison->setVisible(question.kind == Kind::Drift);
    m_class->setSpecialValueText(question.objective.kind == Objective::Kind::Loss
                                     ? tr("the label, or the top class")
                                     : tr("the top class"));
    m_objective->setVisible(question.kind == Kind::Gradients);
    m_class->setVisible(question.kind == Kind::Gradients);
    m_soundness->setVisible(question.kind != Kind::Drift);
    m_study.ask(question);
    showAnswer();
}

void LayersPanel::showAnswer()
{
    if (!isVisible())
        return;
    const auto answer = m_study.result();
    m_pages->setCurrentIndex(answer ? 1 : 0);
    if (!answer) {
        offerNextStep();
        m_sample->clear();
        m_details->clear();
        m_soundness->setRemark({});
        m_verdict->setRemark({});
        if (const auto& problem = m_study.problem())
            m_banner->showProblem(*problem);
        else
            m_banner->hide();
        return;
    }

    const Survey& survey = answer->survey;
    if (survey.failure)
        m_banner->showProblem({toQt(survey.failure->message), toQt(survey.failure->details)});
    else
        m_banner->showWarnings(toQt(survey.warnings) + toQt(answer->drift.warnings));
    m_sample->setText(tr("On %1").arg(answer->sample));
    m_plot->setSeries(
        seriesOf(LayerSeries::Measure(m_measures->currentIndex()), *answer, *m_document.network()));
    m_soundness->setRemark(soundnessOf(survey), survey.firstNonFinite || survey.failure);
    m_verdict->setRemark(m_plot->series().verdict);
    showFocus();
}

void LayersPanel::showFocus()
{
    if (!m_plot->isVisible())
        return;
    m_plot->setFocusPath(m_selection.current());
    const QString details = m_plot->currentText();
    m_details->setText(details.isEmpty()
                           ? tr("Click in the plot to select a node. The wheel zooms, and a double "
                                "click shows all.")
                           : details);
}

void LayersPanel::choose(const QString& path)
{
    m_selection.choose(path);
    showFocus();
}

void LayersPanel::offerNextStep()
{
    const Commands& offers = m_commands;
    if (m_study.isRunning())
        m_hint->offer(tr("Running the model… Esc cancels."));
    else if (m_study.wasCancelled())
        m_hint->offer(tr("Cancelled. Run again starts afresh."));
    else if (m_study.problem())
        m_hint->offer({});
    else if (m_study.lacksEdits())
        m_hint->offer(tr("No edit has changed what the model computes. Apply a transform, or "
                         "compare precisions."),
                      {offers.transforms->menuAction()});
    else
        m_hint->offer(tr("The model has no input yet."),
                      QList{offers.openInput, offers.dataOffers().front()});
}

} // namespace moduscope
