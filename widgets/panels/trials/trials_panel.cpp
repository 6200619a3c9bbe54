#include "widgets/panels/trials/trials_panel.h"

#include "model/data/labels/own_classes.h"
#include "model/document/baseline.h"
#include "model/document/convert.h"
#include "model/document/data_source.h"
#include "model/document/document.h"
#include "model/document/evaluator.h"
#include "model/document/fixed_text.h"
#include "model/document/tuning_settings.h"
#include "widgets/common/banner.h"
#include "widgets/common/commands.h"
#include "widgets/common/fields.h"
#include "widgets/common/focus.h"
#include "widgets/common/next_step.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/plan_settings.h"
#include "widgets/common/tables.h"
#include "widgets/common/text_table_model.h"
#include "widgets/panels/trials/loss_plot.h"
#include "widgets/panels/trials/trial_form.h"

#include <QAction>
#include <QBoxLayout>
#include <QPushButton>
#include <QSplitter>
#include <QTableView>

#include <algorithm>
#include <utility>

namespace moduscope {

TrialsPanel::TrialsPanel(Document& document, DataSource& data, Evaluator& evaluator,
                         Baseline& baseline, TuningSettings& settings, Tuner& tuner,
                         const Commands& commands)
    : m_document(document)
    , m_data(data)
    , m_evaluator(evaluator)
    , m_baseline(baseline)
    , m_settings(settings)
    , m_commands(commands)

    , m_tuner(tuner)
    , m_form(new TrialForm(settings))
    , m_regularisers(plainLabel())
    , m_banner(new Banner)
    , m_hint(new NextStep("trialHint", "lightning-charge"))
    , m_start(new QAction(tr("Start a trial"), this))
    , m_newHead(new QAction(this))
    , m_summary(plainLabel())
    , m_plot(new LossPlot)
    , m_rows(new TextTableModel(
          {tr("Trial"), tr("Accuracy"), tr("95% interval"), tr("Time"), tr("Weights")}, this))
    , m_table(m_rows->createView())
    , m_keepNote(plainLabel())
    , m_keep(newButton("keepTrial", tr("Keep"),
                       tr("Give the model the tuned weights, as an edit that can be undone")))
    , m_discard(newButton("discardTrial", tr("Discard"), tr("Free the trial and remove its run")))
    , m_compare(newButton("compareTrials", tr("Compare"), tr("Compare it with the trial before")))
    , m_results(createResults())
{
    m_regularisers->setObjectName("lostRegularisers");
    m_regularisers->setForegroundRole(QPalette::PlaceholderText);
    m_banner->setObjectName("trialProblem");
    connect(m_banner, &Banner::answered, this,
            [this](const Answer& answer) { m_data.answer(answer); });
    connect(m_start, &QAction::triggered, this, &TrialsPanel::start);
    connect(m_newHead, &QAction::triggered, this, [this] { m_data.giveNewHead(); });
    auto* layout = new QVBoxLayout(this);

    layout->setSpacing(4);
    layout->addWidget(m_form);
    layout->addWidget(m_regularisers);
    layout->addWidget(m_banner);
    layout->addWidget(m_hint, 1);
    layout->addWidget(m_results, 1);

    connect(m_form, &TrialForm::submitted, this, &TrialsPanel::start);
    connect(m_form, &TrialForm::cancelled, &m_tuner, &Tuner::cancel);
    connect(m_keep, &QPushButton::clicked, this, [this] { m_tuner.keep(*current()); });
    connect(m_discard, &QPushButton::clicked, this, [this] { m_tuner.discard(*current()); });
    connect(m_compare, &QPushButton::clicked, this, &TrialsPanel::compare);
    onRowChosen(*m_table, [this](int row) {
        m_current = size_t(row);
        showState();
    });
    connect(&m_tuner, &Tuner::lossesChanged, this, &TrialsPanel::showLosses);
    connect(&m_tuner, &Tuner::trialsChanged, this, &TrialsPanel::showTrials);
    connect(&m_tuner, &Tuner::changed, this, &TrialsPanel::showState);
    showTrials();
    showLosses();
}

QWidget* TrialsPanel::createResults()
{
    m_summary->setObjectName("trialSummary");
    m_table->setObjectName("trialTable");
    m_table->setAccessibleName(tr("Trials, with their held-out accuracy"));
    m_keepNote->setObjectName("keepNote");
    m_keepNote->setForegroundRole(QPalette::PlaceholderText);
    auto* views = new QSplitter;
    views->addWidget(m_plot);
    views->addWidget(m_table);
    views->setSizes({4000, 6000});
    auto* footer = new QHBoxLayout;
    footer->addWidget(m_keepNote, 1);
    for (QPushButton* button : {m_compare, m_keep, m_discard})
        footer->addWidget(button);
    auto* results = new QWidget;
    auto* layout = new QVBoxLayout(results);
    layout->setContentsMargins({});
    layout->setSpacing(4);
    layout->addWidget(m_summary);
    layout->addWidget(views, 1);
    layout->addLayout(footer);
    return results;
}

void TrialsPanel::showEvent(QShowEvent* /*event*/)
{
    showState();
}

const TuningTrial* TrialsPanel::current() const
{
    return m_current < m_tuner.trials().size() ? &m_tuner.trials()[m_current] : nullptr;
}

void TrialsPanel::start()
{
    m_banner->clear();

    try {
        m_tuner.start(m_form->completed(m_settings.options()), m_form->scope());
    } catch (const Error& mistake) {
        m_banner->showProblem(Problem::from(mistake));
    }
}

void TrialsPanel::compare()
{
    const size_t after = std::max<size_t>(1, m_current);
    m_evaluator.review(m_tuner.trials()[after].run);
    m_baseline.choose(m_tuner.trials()[after - 1].run);
    m_commands.reveal("compare");
}

void TrialsPanel::showLosses()
{
    m_plot->setLive(m_tuner.losses(), m_tuner.plannedSteps(), tr("This trial"));
    m_summary->setText(summaryText());
}

void TrialsPanel::showTrials()
{
    const std::vector<TuningTrial>& trials = m_tuner.trials();
    m_plot->setTrials(trials);
    listTrials();
    if (!trials.empty())
        m_table->selectRow(int(trials.size()) - 1);
    showState();
}

void TrialsPanel::listTrials()
{
    std::vector<TextTableModel::Row> rows;
    for (const TuningTrial& trial : m_tuner.trials()) {
        const EvaluationResult& run = *trial.run;
        const std::optional<Perplexity>& perplexity = run.evaluation.perplexity;
        const auto [low, high] =
            perplexity ? perplexity->interval : run.evaluation.accuracyInterval;
        const auto figure = [&](double value) {
            return perplexity ? toQt(perplexityText(value)) : percentText(value);
        };
        m_rows->setHeader(1, perplexity ? tr("Perplexity") : tr("Accuracy"));
        rows.push_back({{tr("Run %1: %2").arg(run.number).arg(run.trial)},
                        {perplexity ? run.headline(1) : percentText(run.report.accuracy, 1), true},
                        {tr("%1 to %2").arg(figure(low), figure(high)), true},
                        {QString::number(trial.tuning->seconds, 'f', 1) + " s", true},
                        {m_evaluator.isInModel(run) ? tr("kept") : tr("not kept")}});
    }
    m_rows->setRows(std::move(rows));
}

void TrialsPanel::offerNextStep()
{
    const auto& dataset = m_data.dataset();
    const Commands& offers = m_commands;
    if (dataset && !dataset->obstacle().empty() && !dataset->mapping().empty()) {
        m_newHead->setText(tr("New head for %L1 classes").arg(ownClassCount(*dataset)));
        m_hint->offer(
            tr("The data has other classes than the model, which needs a new head for them."),
            {m_newHead, offers.dataSettings});
    } else if (!m_evaluator.canStart()) {
        m_hint->offer(tr("A trial fine-tunes a copy of the model, and needs labelled data."),
                      offers.dataOffers());
    } else {
        m_hint->offer(
            tr("A trial fine-tunes a copy of the model and tests it on held-out samples. You can "
               "then compare it with other trials, and keep or discard its weights."),
            {m_start});
    }
}

QString TrialsPanel::summaryText() const
{
    const std::vector<double>& losses = m_tuner.losses();
    if (!m_tuner.isRunning()) {
        const TuningTrial* trial = current();
        if (trial == nullptr)
            return {};
        QStringList sentences = toQt(trial->tuning->notes);
        sentences.removeAll(m_regularisers->text());
        sentences.prepend(toQt(trial->tuning->summary()));
        return sentences.join(' ');
    }
    if (losses.empty())
        return tr("Preparing the trial…");
    if (std::ssize(losses) == m_tuner.plannedSteps())
        return tr("Testing on the held-out samples…");
    return tr("Step %1 of %2, loss %3")
        .arg(losses.size())
        .arg(m_tuner.plannedSteps())
        .arg(losses.back(), 0, 'g', 4);
}

void TrialsPanel::showState()
{
    // Nothing here is worth time on every edit while another panel is in front.
    if (!isVisible())
        return;
    const Snapshot& network = m_document.network();
    m_regularisers->setText(network && network->isRunnable() ? toQt(lostRegularisers(*network))
                                                             : QString());
    m_regularisers->setVisible(!m_regularisers->text().isEmpty());
    m_form->setState(m_evaluator.canStart(), m_tuner.isRunning());
    const TuningTrial* trial = current();
    const bool hasResults = trial != nullptr || m_tuner.isRunning() || !m_tuner.losses().empty();
    m_results->setVisible(hasResults);
    m_hint->setVisible(!hasResults);
    offerNextStep();
    m_summary->setText(summaryText());
    m_plot->setCurrent(trial != nullptr ? trial->run : nullptr);
    listTrials();

    const QString obstacle = trial != nullptr ? m_tuner.obstacleToKeeping(*trial) : QString();
    m_keepNote->setText(obstacle);
    setEnabledGently(*m_keep, trial != nullptr && obstacle.isEmpty());
    setEnabledGently(*m_discard, trial != nullptr);
    m_compare->setEnabled(m_tuner.trials().size() > 1);
    m_banner->showNews(m_tuner.problem(),
                       trial != nullptr && !m_tuner.isRunning() ? toQt(trial->tuning->warnings)
                                                                : QStringList());
}

} // namespace moduscope
