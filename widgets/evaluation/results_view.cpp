#include "widgets/evaluation/results_view.h"

#include "model/document/convert.h"
#include "model/document/workspace.h"
#include "model/eval/tasks/tokens/entities.h"
#include "widgets/common/plain_text.h"
#include "widgets/evaluation/calibration_page.h"
#include "widgets/evaluation/classes_page.h"
#include "widgets/evaluation/compare_page.h"
#include "widgets/evaluation/matrix_page.h"
#include "widgets/evaluation/report_table.h"
#include "widgets/evaluation/runs_page.h"
#include "widgets/evaluation/save_menu.h"
#include "widgets/evaluation/sorted_table.h"
#include "widgets/plots/confusion_plot.h"

#include <QGridLayout>
#include <QPushButton>
#include <QTabBar>
#include <QTabWidget>
#include <QTableView>

namespace moduscope {
namespace {

enum Tab { Matrix, Classes, EntityMatrix, EntityReport, Confidence, Runs, Compare, Unreadable };

} // namespace

ResultsView::ResultsView(Workspace& workspace, QWidget* parent)
    : QWidget(parent)
    , m_workspace(workspace)
    , m_summary(plainLabel())
    , m_details(plainLabel())
    , m_change(plainLabel())
    , m_tabs(new QTabWidget)
    , m_matrix(new MatrixPage(workspace.samples, false))
    , m_classes(new ClassesPage(workspace.jobs))
    , m_entities(new MatrixPage(workspace.samples, true))
    , m_entityReport(new ReportTable(tr("Type"), this))
    , m_entitySummary(plainLabel())
    , m_calibration(new CalibrationPage)
    , m_compare(new ComparePage(workspace))
    , m_unreadable(new SortedTable({tr("Skipped sample and cause")}, this))
{
    QFont bold = font();
    bold.setBold(true);
    m_summary->setFont(bold);
    m_summary->setObjectName("evaluationSummary");
    m_details->setObjectName("evaluationDetails");
    m_change->setObjectName("liveChange");
    auto* save = new QPushButton(tr("Save"));
    save->setObjectName("saveResults");
    save->setMenu(new SaveMenu(
        workspace, [this] { return displayInView(); }, this));

    m_tabs->setObjectName("reviewTabs");
    m_tabs->setDocumentMode(true);
    m_tabs->addTab(m_matrix, tr("Matrix"));
    m_tabs->addTab(m_classes, tr("Classes"));
    m_tabs->addTab(m_entities, tr("Entity matrix"));
    m_tabs->addTab(createEntityReport(), tr("Entity report"));
    m_tabs->addTab(m_calibration, tr("Calibration"));
    m_tabs->addTab(new RunsPage(workspace.evaluator), {});
    m_tabs->addTab(m_compare, tr("Compare"));
    m_tabs->addTab(m_unreadable->createView("unreadable", tr("Unreadable samples")), {});

    auto* layout = new QGridLayout(this);
    layout->setContentsMargins({});
    layout->setVerticalSpacing(1);
    layout->addWidget(m_summary, 0, 0);
    layout->addWidget(m_details, 1, 0);
    layout->addWidget(save, 0, 1, 2, 1);
    layout->addWidget(m_change, 2, 0, 1, 2);
    layout->addWidget(m_tabs, 3, 0, 1, 2);
    layout->setColumnStretch(0, 1);
    layout->setRowStretch(3, 1);

    connect(m_matrix, &MatrixPage::sampleChosen, this, &ResultsView::sampleChosen);
    connect(m_entities, &MatrixPage::sampleChosen, this, &ResultsView::sampleChosen);
    connect(m_compare, &ComparePage::sampleChosen, this, &ResultsView::sampleChosen);
    connect(m_classes, &ClassesPage::classActivated, this, [this](size_t index) {
        m_tabs->setCurrentIndex(Matrix);
        m_matrix->plot().jumpTo(index, index);
        m_matrix->plot().setFocus();
    });
    connect(&workspace.evaluator, &Evaluator::resultChanged, this, &ResultsView::showRun);
    connect(&workspace.evaluator, &Evaluator::stateChanged, this, &ResultsView::showSummary);
    connect(&workspace.baseline, &Baseline::changed, this, &ResultsView::showChange);
    connect(&workspace.live, &LiveEvaluation::switched, this, &ResultsView::showChange);
    showRun();
    showSummary();
    showChange();
}

void ResultsView::showComparison()
{
    m_tabs->setCurrentIndex(Compare);
}

QWidget* ResultsView::createEntityReport()
{
    auto* page = new QWidget;
    m_entitySummary->setObjectName("entitySummary");
    auto* layout = new QVBoxLayout(page);
    layout->setContentsMargins(0, 6, 0, 0);
    layout->addWidget(m_entitySummary);
    layout->addWidget(m_entityReport->createView("entityReport", tr("Report by entity type")), 1);
    return page;
}

void ResultsView::showRun()
{
    const RunPtr run = m_workspace.evaluator.result();
    const bool hasEntities = run && run->entityMatrix;
    m_matrix->setRun(run);
    m_classes->setRun(run);
    m_entities->setRun(hasEntities ? run : nullptr);
    if (!run)
        return;
    const Evaluation& evaluation = run->evaluation;
    m_calibration->setCalibration(evaluation.calibration);
    if (const auto& entities = evaluation.entities) {
        m_entitySummary->setText(toQt(entities->summary()));
        m_entityReport->setRows(
            entities->types,
            {entities->microAverage, entities->macroAverage, entities->weightedAverage});
    }
    const Strings& skipped = evaluation.unreadable;
    m_unreadable->setItems(skipped.size(), [skipped](size_t item, int) {
        return SortedTable::Cell{toQt(skipped[item])};
    });
    m_tabs->setTabText(Unreadable, tr("Unreadable (%1)").arg(skipped.size()));

    const int shown = m_tabs->currentIndex();
    m_tabs->setTabVisible(EntityMatrix, hasEntities);
    m_tabs->setTabVisible(EntityReport, hasEntities);
    m_tabs->setTabVisible(Unreadable, !skipped.empty());
    const bool isEmpty = shown == Compare && !m_workspace.baseline.run();
    m_tabs->setCurrentIndex(m_tabs->isTabVisible(shown) && !isEmpty ? shown : Matrix);
}

void ResultsView::showSummary()
{
    const Evaluator& evaluator = m_workspace.evaluator;
    const RunPtr& run = evaluator.result();
    m_tabs->setTabText(Runs, tr("Runs (%1)").arg(evaluator.runs().size()));
    if (!run)
        return;
    const Evaluation& evaluation = run->evaluation;
    const QString cause = evaluator.whyStale(*run);
    QString summary = toQt(evaluation.summary());
    if (evaluator.runs().size() > 1)
        summary = tr("Run %1. %2").arg(run->number).arg(summary);
    if (evaluation.isPartial())
        summary.prepend("⚠ ");
    if (!cause.isEmpty())
        summary.prepend((run->isTrial() && !evaluator.isInModel(*run) ? tr("⚠ A trial: %1. ")
                                                                      : tr("⚠ Out of date: %1. "))
                            .arg(cause));
    m_summary->setText(summary);
    m_details->setText((run->isTrial() ? tr("Of the samples that the trial held out. ") : QString())
                       + toQt(evaluation.details()));
    for (QLabel* label : {m_summary, m_details})
        label->setForegroundRole(cause.isEmpty() ? QPalette::WindowText
                                                 : QPalette::PlaceholderText);
}

void ResultsView::showChange()
{
    const Baseline& baseline = m_workspace.baseline;
    m_change->setVisible(m_workspace.live.isOn());
    if (const auto& changes = baseline.changes()) {
        const double points =
            100 * (changes->comparison.accuracyAfter - changes->comparison.accuracyBefore);
        m_change->setText(tr("%1 points against run %2: %3")
                              .arg(SortedTable::Cell::change(points, 2).text,
                                   QString::number(changes->before->number),
                                   toQt(changes->comparison.verdict)));
    } else if (const auto& problem = baseline.problem()) {
        m_change->setText(problem->message);
    } else {
        m_change->setText(baseline.run() ? tr("Comparing…")
                                         : tr("Edit the model, and it is compared with this run."));
    }
}

std::shared_ptr<const MatrixDisplay> ResultsView::displayInView() const
{
    const int tab = m_tabs->currentIndex();
    if (tab == Compare && m_compare->plot() != nullptr)
        return m_compare->plot()->display();
    return (tab == EntityMatrix || tab == EntityReport ? m_entities : m_matrix)->plot().display();
}

} // namespace moduscope
