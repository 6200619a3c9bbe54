#include "widgets/freeze_plan/trial_page.h"

#include "model/document/convert.h"
#include "model/document/fixed_text.h"
#include "model/document/workspace.h"
#include "widgets/common/banner.h"
#include "widgets/common/fields.h"
#include "widgets/common/focus.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/tables.h"
#include "widgets/freeze_plan/loss_plot.h"
#include "widgets/freeze_plan/plan_settings.h"
#include "widgets/freeze_plan/trial_form.h"
#include "widgets/panels/text_table_model.h"

#include <QBoxLayout>
#include <QPushButton>
#include <QSplitter>
#include <QTableView>

#include <algorithm>
#include <utility>

namespace moduscope {

TrialPage::TrialPage(Workspace& workspace, PlanSettings& settings, QWidget* parent)
    : QWidget(parent)
    , m_workspace(workspace)
    , m_settings(settings)
    , m_tuner(workspace.tuner)
    , m_form(new TrialForm)
    , m_regularisers(plainLabel())
    , m_banner(new Banner)
    , m_hint(hintLabel())
    , m_summary(plainLabel())
    , m_plot(new LossPlot)
    , m_rows(new TextTableModel(
          {tr("Trial"), tr("Accuracy"), tr("95% interval"), tr("Time"), tr("Weights")}, this))
    , m_table(m_rows->createView())
    , m_keepNote(plainLabel())
    , m_keep(newButton("keepTrial", tr("Keep"),
                       tr("Give the model the tuned weights, as an edit that can be undone")))
    , m_discard(newButton("discardTrial", tr("Discard"), tr("Free the trial and remove its run")))
    , m_compare(newButton("compareTrials", tr("Compare"),
                          tr("Compare it with the trial before, on the Evaluation tab")))
    , m_results(createResults())
{
    m_regularisers->setObjectName("lostRegularisers");
    m_regularisers->setForegroundRole(QPalette::PlaceholderText);
    m_banner->setObjectName("trialProblem");
    connect(m_banner, &Banner::answered, this,
            [&workspace](const Answer& answer) { workspace.answer(answer); });
    m_hint->setObjectName("trialHint");
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 4, 0, 0);
    layout->setSpacing(4);
    layout->addWidget(m_form);
    layout->addWidget(m_regularisers);
    layout->addWidget(m_banner);
    layout->addWidget(m_hint, 1);
    layout->addWidget(m_results, 1);

    connect(m_form, &TrialForm::submitted, this, &TrialPage::start);
    connect(m_form, &TrialForm::cancelled, &m_tuner, &Tuner::cancel);
    connect(m_keep, &QPushButton::clicked, this, [this] { m_tuner.keep(*current()); });
    connect(m_discard, &QPushButton::clicked, this, [this] { m_tuner.discard(*current()); });
    connect(m_compare, &QPushButton::clicked, this, &TrialPage::compare);
    onRowChosen(*m_table, [this](int row) {
        m_current = size_t(row);
        showState();
    });
    connect(&m_tuner, &Tuner::lossesChanged, this, &TrialPage::showLosses);
    connect(&m_tuner, &Tuner::trialsChanged, this, &TrialPage::showTrials);
    connect(&m_tuner, &Tuner::stateChanged, this, &TrialPage::showState);
}

QWidget* TrialPage::createResults()
{
    m_summary->setObjectName("trialSummary");
    m_table->setObjectName("trialTable");
    m_table->setAccessibleName(tr("Trials, with their held-out accuracy"));
    m_keepNote->setObjectName("keepNote");
    m_keepNote->setForegroundRole(QPalette::PlaceholderText);
    auto* views = new QSplitter(Qt::Vertical);
    views->addWidget(m_plot);
    views->addWidget(m_table);
    views->setSizes({7200, 2800});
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

void TrialPage::showEvent(QShowEvent* /*event*/)
{
    showState();
}

const TuningTrial* TrialPage::current() const
{
    return m_current < m_tuner.trials().size() ? &m_tuner.trials()[m_current] : nullptr;
}

void TrialPage::start()
{
    m_banner->clear();
    m_settings.commit();
    try {
        m_tuner.start(m_form->completed(m_settings.options()), m_form->scope());
    } catch (const Error& mistake) {
        m_banner->showProblem(Problem::from(mistake));
    }
}

void TrialPage::compare()
{
    const size_t after = std::max<size_t>(1, m_current);
    m_workspace.evaluator.review(m_tuner.trials()[after].run);
    m_workspace.baseline.choose(m_tuner.trials()[after - 1].run);
    emit comparisonRequested();
}

void TrialPage::showLosses()
{
    m_plot->setLive(m_tuner.losses(), m_tuner.plannedSteps(), tr("This trial"));
    m_summary->setText(summaryText());
}

void TrialPage::showTrials()
{
    const std::vector<TuningTrial>& trials = m_tuner.trials();
    m_plot->setTrials(trials);
    listTrials();
    if (!trials.empty())
        m_table->selectRow(int(trials.size()) - 1);
    showState();
}

void TrialPage::listTrials()
{
    std::vector<TextTableModel::Row> rows;
    for (const TuningTrial& trial : m_tuner.trials()) {
        const EvaluationResult& run = *trial.run;
        const auto [low, high] = run.evaluation.accuracyInterval;
        rows.push_back({{tr("Run %1: %2").arg(run.number).arg(run.trial)},
                        {percentText(run.report.accuracy), true},
                        {tr("%1 to %2").arg(percentText(low), percentText(high)), true},
                        {QString::number(trial.tuning->seconds, 'f', 1) + " s", true},
                        {m_workspace.evaluator.isInModel(run) ? tr("kept") : tr("not kept")}});
    }
    m_rows->setRows(std::move(rows));
}

QString TrialPage::hintText() const
{
    const auto& dataset = m_workspace.data.dataset();
    if (dataset && !dataset->obstacle().empty() && !dataset->mapping().empty())
        return tr("The data has other classes than the model. Probe first, and give the model a "
                  "new head there.");
    if (!m_workspace.evaluator.canStart())
        return tr("A trial needs labelled data. Drop it here, or choose it on the Evaluation tab.");
    const QString hint =
        tr("Press Start. It fine-tunes a copy of the model and tests it on the held-out samples. "
           "You can then compare it with other trials, and keep or discard its weights.");
    return std::ranges::any_of(m_workspace.evaluator.runs(), &EvaluationResult::isTrial)
        ? hint + "\n\n" + tr("Earlier trials are among the runs on the Evaluation tab.")
        : hint;
}

QString TrialPage::summaryText() const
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

void TrialPage::showState()
{
    // Nothing here is worth time on every edit while another tab is in front.
    if (!isVisible())
        return;
    const Snapshot& network = m_workspace.document.network();
    m_regularisers->setText(network && network->isRunnable() ? toQt(lostRegularisers(*network))
                                                             : QString());
    m_regularisers->setVisible(!m_regularisers->text().isEmpty());
    m_form->setState(m_workspace.evaluator.canStart(), m_tuner.isRunning());
    const TuningTrial* trial = current();
    const bool hasResults = trial != nullptr || m_tuner.isRunning() || !m_tuner.losses().empty();
    m_results->setVisible(hasResults);
    m_hint->setVisible(!hasResults);
    m_hint->setText(hintText());
    m_summary->setText(summaryText());
    m_plot->setCurrent(trial != nullptr ? trial->run : nullptr);
    listTrials();

    const QString obstacle = trial != nullptr ? m_tuner.obstacleToKeeping(*trial->run) : QString();
    m_keepNote->setText(obstacle);
    setEnabledGently(*m_keep, trial != nullptr && obstacle.isEmpty());
    setEnabledGently(*m_discard, trial != nullptr);
    m_compare->setEnabled(m_tuner.trials().size() > 1);
    m_banner->showNews(m_tuner.problem(),
                       trial != nullptr && !m_tuner.isRunning() ? toQt(trial->tuning->warnings)
                                                                : QStringList());
}

} // namespace moduscope
