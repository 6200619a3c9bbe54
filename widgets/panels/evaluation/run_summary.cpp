#include "widgets/panels/evaluation/run_summary.h"

#include "model/document/baseline.h"
#include "model/document/convert.h"
#include "model/document/evaluator.h"
#include "model/document/live_evaluation.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/sorted_table.h"

#include <QLabel>
#include <QTableView>
#include <QVBoxLayout>

namespace moduscope {

namespace {

QString notesOn(const Evaluation& evaluation)
{
    const QString way =
        evaluation.usedCache ? RunSummary::tr("Only the edited part ran again.") : QString();
    return evaluation.isImported ? QString()
                                 : (QStringList{way} + toQt(evaluation.notes)).join(' ').trimmed();
}

} // namespace

RunSummary::RunSummary(Evaluator& evaluator, LiveEvaluation& live, Baseline& baseline)
    : m_evaluator(evaluator)
    , m_live(live)
    , m_baseline(baseline)
    , m_accuracy(headingLabel({}, 2.2))
    , m_summary(plainLabel())
    , m_details(plainLabel())
    , m_change(plainLabel())
    , m_notes(plainLabel())
    , m_unreadable(new SortedTable({tr("Skipped sample and cause")}, this))
    , m_unreadableView(m_unreadable->createView("unreadable", tr("Unreadable samples")))
{
    m_accuracy->setObjectName("accuracy");
    m_summary->setObjectName("evaluationSummary");
    m_details->setObjectName("evaluationDetails");
    m_change->setObjectName("liveChange");
    m_notes->setObjectName("runNotes");
    for (QLabel* label : {m_details, m_notes})
        label->setForegroundRole(QPalette::PlaceholderText);
    m_unreadableView->setFixedHeight(7 * fontMetrics().height());

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(4);
    for (QWidget* widget : std::initializer_list<QWidget*>{m_accuracy, m_summary, m_details,
                                                           m_change, m_notes, m_unreadableView})
        layout->addWidget(widget);

    connect(&evaluator, &Evaluator::stateChanged, this, &RunSummary::showRun);
    connect(&baseline, &Baseline::resultChanged, this, &RunSummary::showChange);
    connect(&live, &LiveEvaluation::switched, this, &RunSummary::showChange);
    showRun();
    showChange();
}

void RunSummary::showRun()
{
    const Evaluator& runs = m_evaluator;
    const RunPtr& run = runs.result();
    if (!run)
        return;
    const Evaluation& evaluation = run->evaluation;
    const QString cause = runs.whyStale(*run);
    QString summary = toQt(evaluation.summary());
    if (runs.runs().size() > 1)
        summary = tr("Run %1. %2").arg(run->number).arg(summary);
    if (evaluation.isPartial())
        summary.prepend("⚠ ");
    if (!cause.isEmpty())
        summary.prepend((run->isTrial() && !runs.isInModel(*run) ? tr("⚠ A trial: %1. ")
                                                                 : tr("⚠ Out of date: %1. "))
                            .arg(cause));
    m_accuracy->setText((cause.isEmpty() && !evaluation.isPartial() ? "" : "⚠ ")
                        + run->headline(2));
    m_accuracy->setForegroundRole(cause.isEmpty() ? QPalette::WindowText
                                                  : QPalette::PlaceholderText);
    m_summary->setText(summary);
    m_details->setText((run->isTrial() ? tr("Of the samples that the trial held out. ") : QString())
                       + toQt(evaluation.details()));
    m_notes->setText(notesOn(evaluation));
    m_notes->setVisible(!m_notes->text().isEmpty());
    const Strings& skipped = evaluation.unreadable;
    m_unreadable->setItems(skipped.size(), [skipped](size_t item, int) {
        return SortedTable::Cell{toQt(skipped[item])};
    });
    m_unreadableView->setVisible(!skipped.empty());
}

void RunSummary::showChange()
{
    const Baseline& comparison = m_baseline;
    m_change->setVisible(m_live.isOn());
    if (const auto& changes = comparison.result()) {
        const auto& figures = changes->comparison.figures;
        const double points = 100
            * (figures ? figures->second.value - figures->first.value
                       : changes->comparison.accuracyAfter - changes->comparison.accuracyBefore);
        const auto& perplexity = changes->comparison.perplexity;
        m_change->setText(
            (perplexity ? tr("%1 in perplexity against run %2: %3")
                        : tr("%1 points against run %2: %3"))
                .arg(SortedTable::Cell::change(
                         perplexity ? perplexity->after - perplexity->before : points, 2)
                         .text,
                     QString::number(changes->before->number), toQt(changes->comparison.verdict)));
    } else if (const auto& problem = comparison.problem()) {
        m_change->setText(problem->message);
    } else {
        m_change->setText(comparison.before()
                              ? tr("Comparing…")
                              : tr("Edit the model, and it is compared with this run."));
    }
}

} // namespace moduscope
