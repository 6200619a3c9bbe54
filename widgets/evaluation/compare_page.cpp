#include "widgets/evaluation/compare_page.h"

#include "model/document/convert.h"
#include "model/document/fixed_text.h"
#include "model/document/workspace.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/tables.h"
#include "widgets/evaluation/matrix_view.h"
#include "widgets/evaluation/sample_list.h"
#include "widgets/evaluation/sorted_table.h"
#include "widgets/plots/confusion_plot.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QPushButton>
#include <QTabWidget>
#include <QTableView>

#include <algorithm>

namespace moduscope {
namespace {

enum Detail { ByClass, Fixed, Broken };

QComboBox* newRunBox(const char* name, const QString& purpose)
{
    auto* box = new QComboBox;
    box->setObjectName(name);
    box->setAccessibleName(purpose);
    box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    return box;
}

/// The samples that entered or left a cell, or all of them.
std::vector<SampleModel::Item> itemsOf(const RunChanges& changes,
                                       const std::vector<RunComparison::Pair>& pairs,
                                       const std::optional<Confusion>& cell)
{
    const ConfusionMatrix& matrix = changes.difference->matrix;
    const auto nameOf = [&matrix](int64_t id) {
        const auto index = std::ranges::lower_bound(matrix.labels, id) - matrix.labels.begin();
        // Under a thumbnail there is no room for synonyms.
        return toQt(matrix.nameAt(index)).section(", ", 0, 0);
    };
    std::vector<SampleModel::Item> items;
    for (const RunComparison::Pair& pair : pairs) {
        const Prediction& before = changes.before->evaluation.predictions[pair.before];
        const Prediction& after = changes.after->evaluation.predictions[pair.after];
        if (cell
            && (after.truth != matrix.labels[cell->row]
                || (before.predicted != matrix.labels[cell->column]
                    && after.predicted != matrix.labels[cell->column])))
            continue;
        items.push_back({pair.after, nameOf(before.predicted) + "\n→ " + nameOf(after.predicted)});
    }
    return items;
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

ComparePage::ComparePage(Workspace& workspace, QWidget* parent)
    : QWidget(parent)
    , m_evaluator(workspace.evaluator)
    , m_baseline(workspace.baseline)
    , m_before(newRunBox("runBefore", tr("Before")))
    , m_after(newRunBox("runAfter", tr("After")))
    , m_verdict(plainLabel())
    , m_hint(hintLabel())
    , m_classes(new SortedTable({tr("Class"), tr("Prec."), tr("Recall"), tr("F1")}, this))
    , m_fixed(new SampleList(workspace.samples, "fixedSamples"))
    , m_broken(new SampleList(workspace.samples, "brokenSamples"))
    , m_details(new QTabWidget)
    , m_showAll(new QPushButton(tr("All cells")))
    , m_view(new MatrixView("difference", tr("Change"), m_details))
{
    m_verdict->setObjectName("runVerdict");
    m_hint->setObjectName("compareHint");
    m_showAll->setObjectName("allCells");
    m_showAll->setToolTip(tr("List the fixed and broken samples of all cells"));
    m_classes->sort(3, Qt::AscendingOrder); // the class that lost most comes first
    QTableView* classes = m_classes->createView("classChanges", tr("Changes by class"));
    m_details->setObjectName("changeTabs");
    m_details->setDocumentMode(true);
    m_details->addTab(classes, tr("Classes"));
    m_details->addTab(m_fixed, {});
    m_details->addTab(m_broken, {});

    auto* choice = new QHBoxLayout;
    choice->addWidget(new QLabel(tr("Before")));
    choice->addWidget(m_before, 1);
    choice->addWidget(new QLabel(tr("After")));
    choice->addWidget(m_after, 1);
    choice->addWidget(m_showAll);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 3, 0, 0);
    layout->setSpacing(3);
    layout->addLayout(choice);
    layout->addWidget(m_verdict);
    layout->addWidget(m_view, 1);
    layout->addWidget(m_hint, 1);

    connect(m_before, &QComboBox::activated, this, [this](int index) {
        const RunPtr run = m_evaluator.runs()[index];
        if (run == m_evaluator.result() && m_baseline.run())
            m_evaluator.review(RunPtr(m_baseline.run())); // the two change places
        m_baseline.choose(run);
    });
    connect(m_after, &QComboBox::activated, this, [this](int index) {
        const RunPtr run = m_evaluator.runs()[index];
        m_baseline.choose(run == m_baseline.run() ? m_evaluator.result() : m_baseline.run());
        m_evaluator.review(run);
    });
    connect(m_showAll, &QPushButton::clicked, &m_view->plot(), &ConfusionPlot::clearSelection);
    onRowChosen(*classes, [this](int row) {
        m_view->plot().jumpTo(m_classes->itemAt(row), m_classes->itemAt(row));
    });
    connect(m_view, &MatrixView::cellChanged, this, &ComparePage::listSamples);
    for (SampleList* list : {m_fixed, m_broken})
        connect(list, &SampleList::chosen, this, &ComparePage::sampleChosen);
    connect(&m_evaluator, &Evaluator::runsChanged, this, &ComparePage::listRuns);
    connect(&m_baseline, &Baseline::changed, this, &ComparePage::showChanges);
    showChanges();
}

ConfusionPlot* ComparePage::plot() const
{
    return m_baseline.changes() ? &m_view->plot() : nullptr;
}

void ComparePage::listRuns()
{
    const std::vector<RunPtr>& runs = m_evaluator.runs();
    const bool modelsDiffer = std::ranges::any_of(
        runs, [&runs](const RunPtr& run) { return run->model != runs.front()->model; });
    for (const auto& [box, chosen] :
         {std::pair(m_before, m_baseline.run()), std::pair(m_after, m_evaluator.result())}) {
        box->clear();
        for (const RunPtr& run : runs)
            box->addItem(modelsDiffer && run->network ? tr("%1 (%2)").arg(run->title(), run->model)
                                                      : run->title());
        box->setCurrentIndex(int(std::ranges::find(runs, chosen) - runs.begin()));
        box->setEnabled(runs.size() > 1);
    }
}

void ComparePage::showChanges()
{
    listRuns();
    const std::shared_ptr<const RunChanges> changes = m_baseline.changes();
    // While another pair is being compared the view stays, disabled, so that nothing flickers.
    const bool isWaiting = !changes && m_baseline.run() && !m_baseline.problem();
    const bool showsView = changes || (isWaiting && m_view->plot().display());
    m_view->setVisible(showsView);
    m_view->setEnabled(changes != nullptr);
    m_hint->setVisible(!showsView);
    if (!changes) {
        m_hint->setText(m_baseline.problem() ? m_baseline.problem()->message
                            : isWaiting
                            ? QString()
                            : tr("Edit the model and evaluate again, or open other predictions, to "
                                 "see what changes."));
        m_verdict->setText(isWaiting ? tr("Comparing…") : QString());
        m_classes->setItems(0, {});
        listSamples();
        return;
    }
    m_verdict->setText(tr("Accuracy %1 → %2. %3")
                           .arg(percentText(changes->comparison.accuracyBefore, 2),
                                percentText(changes->comparison.accuracyAfter, 2),
                                toQt(changes->comparison.verdict)));
    m_classes->setItems(changes->comparison.classes.size(), [changes](size_t item, int column) {
        return cellOf(*changes, item, column);
    });
    m_view->setMatrix(changes->difference);
}

void ComparePage::listSamples()
{
    const auto& changes = m_baseline.changes();
    const std::optional<Confusion> cell = m_view->plot().selection();
    m_showAll->setEnabled(changes && cell);
    for (const Detail detail : {Fixed, Broken}) {
        SampleList& list = *(detail == Fixed ? m_fixed : m_broken);
        const QString title = detail == Fixed ? tr("Fixed") : tr("Broken");
        m_details->setTabText(detail, title);
        if (!changes) {
            list.showHint({});
            continue;
        }
        const RunComparison& comparison = changes->comparison;
        if (!comparison.isPaired || changes->after->evaluation.task->groupsPredictions()) {
            list.showHint(comparison.isPaired ? tr("Pixels are counted, but not listed.")
                                              : tr("The runs are not of the same samples."));
            continue;
        }
        auto items =
            itemsOf(*changes, detail == Fixed ? comparison.fixed : comparison.broken, cell);
        m_details->setTabText(detail, title + ' ' + shortCount(std::ssize(items)));
        const ConfusionMatrix& matrix = changes->difference->matrix;
        list.showSamples(
            cell ? tr("Only of %1 → %2")
                       .arg(toQt(matrix.nameAt(cell->row)), toQt(matrix.nameAt(cell->column)))
                 : QString(),
            changes->after, std::move(items));
    }
}

} // namespace moduscope
