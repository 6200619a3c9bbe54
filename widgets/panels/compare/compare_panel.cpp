#include "widgets/panels/compare/compare_panel.h"

#include "model/document/convert.h"
#include "model/document/evaluator.h"
#include "model/document/fixed_text.h"
#include "model/document/jobs.h"
#include "model/document/reporter.h"
#include "model/document/sample_review.h"
#include "widgets/common/commands.h"
#include "widgets/common/fields.h"
#include "widgets/common/icons.h"
#include "widgets/common/next_step.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/sorted_table.h"
#include "widgets/common/tables.h"
#include "widgets/plots/confusion_plot.h"
#include "widgets/plots/matrix_view.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QMenu>
#include <QPushButton>
#include <QTableView>

#include <algorithm>

namespace moduscope {
namespace {

QComboBox* newRunBox(const char* name, const QString& purpose)
{
    auto* box = new QComboBox;
    box->setObjectName(name);
    box->setAccessibleName(purpose);
    box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    return box;
}

SortedTable::Cell cellOf(const RunChanges& changes, size_t item, int column)
{
    using Cell = SortedTable::Cell;
    const auto& [id, before, after] = changes.comparison.classes[item];
    if (column == 0)
        return {toQt(changes.difference->matrix.nameAt(item))};
    return Cell::change(column == 1       ? after.precision - before.precision
                            : column == 2 ? after.recall - before.recall
                                          : after.f1 - before.f1,
                        3);
}

} // namespace

ComparePanel::ComparePanel(Evaluator& evaluator, Baseline& baseline, SampleReview& review,
                           Jobs& jobs, Reporter& reporter, const Commands& commands)
    : m_evaluator(evaluator)
    , m_baseline(baseline)
    , m_review(review)
    , m_commands(commands)
    , m_before(newRunBox("runBefore", tr("Before")))
    , m_after(newRunBox("runAfter", tr("After")))
    , m_verdict(plainLabel())
    , m_hint(new NextStep("compareHint", "arrow-left-right"))
    , m_classes(new SortedTable({tr("Class"), tr("Prec."), tr("Recall"), tr("F1")}, this))
    , m_classTable(m_classes->createView("classChanges", tr("Changes by class")))
    , m_hurt(newButton("hurtPassages", tr("Hurt most"),
                       tr("List the passages whose perplexity has risen")))
    , m_fixed(newButton("fixedSamples", {},
                        tr("List the samples that are right now, and were wrong before")))
    , m_broken(newButton("brokenSamples", {},
                         tr("List the samples that are wrong now, and were right before")))
    , m_showAll(newButton("allCells", tr("All cells"),
                          tr("Count the fixed and broken samples of all cells")))
    , m_view(new MatrixView("difference", tr("Change"), jobs, reporter, m_classTable))
{
    m_verdict->setObjectName("runVerdict");
    m_classTable->sortByColumn(3, Qt::AscendingOrder); // the class that lost most comes first
    const ColourMap colours{ColourMap::Kind::DivergingOnLight};
    m_fixed->setIcon(icon("check-circle-fill", colours.at(0.15)));
    m_broken->setIcon(icon("x-circle-fill", colours.at(0.85)));

    auto* choice = new QHBoxLayout;
    choice->addWidget(new QLabel(tr("Before")));
    choice->addWidget(m_before, 1);
    choice->addWidget(new QLabel(tr("After")));
    choice->addWidget(m_after, 1);
    auto* verdict = new QHBoxLayout;
    verdict->addWidget(m_verdict, 1);
    for (QPushButton* button : {m_hurt, m_fixed, m_broken, m_showAll}) {
        button->setCheckable(button != m_showAll);
        verdict->addWidget(button);
    }
    auto* layout = new QVBoxLayout(this);
    layout->addLayout(choice);
    layout->addLayout(verdict);
    layout->addWidget(m_view, 1);
    layout->addWidget(m_hint, 1);
    setFocusProxy(m_view);

    connect(m_before, &QComboBox::activated, this, [this](int index) {
        const RunPtr run = m_evaluator.runs()[index];
        if (run == m_evaluator.result() && m_baseline.before())
            m_evaluator.review(RunPtr(m_baseline.before())); // the two change places
        m_baseline.choose(run);
    });
    connect(m_after, &QComboBox::activated, this, [this](int index) {
        const RunPtr run = m_evaluator.runs()[index];
        m_baseline.choose(run == m_baseline.before() ? m_evaluator.result() : m_baseline.before());
        m_evaluator.review(run);
    });
    connect(m_showAll, &QPushButton::clicked, &m_view->plot(), &ConfusionPlot::clearSelection);
    onRowChosen(*m_classTable, [this](int row) {
        m_view->plot().jumpTo(m_classes->itemAt(row), m_classes->itemAt(row));
    });
    connect(m_view, &MatrixView::cellChosen, this, [this] {
        // The cell's colour says which of the two there are more of.
        const std::optional<Confusion> cell = m_view->plot().selection();
        listSamples(cell && cell->count != 0 ? (cell->count > 0) == (cell->row == cell->column)
                                             : m_fixed->isChecked());
    });
    connect(m_hurt, &QPushButton::clicked, this,
            [this] { m_review.show(SampleReview::Source::Hurt, std::nullopt); });
    connect(m_fixed, &QPushButton::clicked, this, [this] { listSamples(true); });
    connect(m_broken, &QPushButton::clicked, this, [this] { listSamples(false); });
    connect(&m_view->plot(), &ConfusionPlot::selectionEntered, this, [this] {
        m_review.chooseFirst();
        m_commands.reveal("samples");
    });
    connect(&evaluator, &Evaluator::runsChanged, this, &ComparePanel::listRuns);
    connect(&baseline, &Baseline::resultChanged, this, &ComparePanel::showChanges);
    connect(&evaluator, &Evaluator::stateChanged, this, [this] {
        if (!m_baseline.before())
            showChanges();
    });
    connect(&review, &SampleReview::changed, this, &ComparePanel::showCounts);
    showChanges();
}

void ComparePanel::listRuns()
{
    const std::vector<RunPtr>& runs = m_evaluator.runs();
    const bool modelsDiffer = std::ranges::any_of(
        runs, [&runs](const RunPtr& run) { return run->model != runs.front()->model; });
    for (const auto& [box, chosen] :
         {std::pair(m_before, m_baseline.before()), std::pair(m_after, m_evaluator.result())}) {
        box->clear();
        for (const RunPtr& run : runs)
            box->addItem(modelsDiffer && run->network ? tr("%1 (%2)").arg(run->title(), run->model)
                                                      : run->title());
        box->setCurrentIndex(int(std::ranges::find(runs, chosen) - runs.begin()));
        box->setEnabled(runs.size() > 1);
    }
}

void ComparePanel::showChanges()
{
    listRuns();
    const std::shared_ptr<const RunChanges> changes = m_baseline.result();
    // While another pair is being compared the view stays, disabled, so that nothing flickers.
    const bool isWaiting = !changes && m_baseline.before() && !m_baseline.problem();
    const bool showsView = changes || (isWaiting && m_view->plot().display());
    m_view->setVisible(showsView);
    m_view->setEnabled(changes != nullptr);
    m_hint->setVisible(!showsView);
    if (!changes) {
        if (const auto& problem = m_baseline.problem(); problem || isWaiting)
            m_hint->offer(problem ? problem->message : QString());
        else if (m_evaluator.isStale())
            m_hint->offer(tr("Evaluate again to see what has changed."), {m_commands.evaluate});
        else
            m_hint->offer(tr("Edit the model and evaluate again, or open other predictions, to see "
                             "what changes."),
                          {m_commands.transforms->menuAction(), m_commands.openPredictions});
        m_verdict->setText(isWaiting ? tr("Comparing…") : QString());
        m_classes->setItems(0, {});
        showCounts();
        return;
    }
    const RunComparison& comparison = changes->comparison;
    const auto& perplexity = comparison.perplexity;
    m_verdict->setText(
        perplexity ? tr("Perplexity %1 → %2. %3")
                         .arg(toQt(perplexityText(perplexity->before)),
                              toQt(perplexityText(perplexity->after)), toQt(comparison.verdict))
            : comparison.figures
            ? QString("%1 %2 → %3. %4")
                  .arg(toQt(comparison.figures->first.title),
                       toQt(fourDigits(comparison.figures->first.value)),
                       toQt(fourDigits(comparison.figures->second.value)), toQt(comparison.verdict))
            : tr("Accuracy %1 → %2. %3")
                  .arg(percentText(comparison.accuracyBefore, 2),
                       percentText(comparison.accuracyAfter, 2), toQt(comparison.verdict)));
    if (const ReviewRequest& listed = m_review.asked();
        perplexity && listed.source == SampleReview::Source::Matrix && !listed.cell)
        m_review.show(SampleReview::Source::Hurt, std::nullopt);
    m_classes->setItems(changes->comparison.classes.size(), [changes](size_t item, int column) {
        return cellOf(*changes, item, column);
    });
    m_view->setMatrix(changes->difference);
    showCounts();
}

void ComparePanel::listSamples(bool areFixed)
{
    using Source = SampleReview::Source;
    if (const auto& changes = m_baseline.result(); changes && changes->listsSamples())
        m_review.show(areFixed ? Source::Fixed : Source::Broken, m_view->cell());
}

void ComparePanel::showCounts()
{
    using Source = SampleReview::Source;
    const auto& changes = m_baseline.result();
    const bool listsSamples = changes && changes->listsSamples();
    for (QPushButton* button : {m_fixed, m_broken, m_showAll})
        button->setVisible(listsSamples);
    m_hurt->setVisible(changes && changes->comparison.perplexity);
    m_hurt->setChecked(m_review.asked().source == Source::Hurt);
    if (!listsSamples || !m_view->plot().display()
        || m_view->plot().display()->source() != changes->difference)
        return;
    const ReviewRequest& asked = m_review.asked();
    m_view->setCell(asked.comparesRuns() ? asked.cell : std::nullopt);
    const auto countOf = [&, cell = m_view->cell()](const std::vector<RunComparison::Pair>& pairs) {
        return shortCount(std::ranges::count_if(pairs, [&](const RunComparison::Pair& pair) {
            return !cell
                || changes->concerns(pair, &pairs == &changes->comparison.fixed, cell->truth,
                                     cell->predicted);
        }));
    };
    m_fixed->setText(tr("Fixed %1").arg(countOf(changes->comparison.fixed)));
    m_broken->setText(tr("Broken %1").arg(countOf(changes->comparison.broken)));
    m_fixed->setChecked(asked.source == Source::Fixed);
    m_broken->setChecked(asked.source == Source::Broken);
    m_showAll->setEnabled(m_view->cell().has_value());
}

} // namespace moduscope
