#include "widgets/panels/classes/classes_panel.h"

#include "model/document/class_curves.h"
#include "model/document/convert.h"
#include "model/document/evaluator.h"
#include "model/document/fixed_text.h"
#include "model/document/sample_review.h"
#include "model/eval/tasks/tokens/entities.h"
#include "widgets/common/commands.h"
#include "widgets/common/entity_switch.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/tables.h"
#include "widgets/panels/classes/report_table.h"
#include "widgets/plots/unit_plot.h"

#include <QAction>
#include <QSplitter>
#include <QTableView>
#include <QVBoxLayout>

#include <QHeaderView>
#include <algorithm>

namespace moduscope {
namespace {

/// One tag's own matrix, from the last four of the report's columns.
QString twoByTwoText(const Report& report, size_t row)
{
    QString text = ClassesPanel::tr(
        "<table cellpadding=3><tr><td><th>Predicted<th>Not predicted"
        "<tr><th align=right>Has it<td align=center>%1<td align=center>%2"
        "<tr><th align=right>Lacks it<td align=center>%3<td align=center>%4</table>");
    for (const Report::Column& column : std::span(report.columns).last(4))
        text = text.arg(toQt(groupedDigits(int64_t(column.values[row]))));
    return text;
}

} // namespace

ClassesPanel::ClassesPanel(Evaluator& evaluator, ClassCurves& curves, SampleReview& review,
                           const Commands& commands)
    : m_evaluator(evaluator)
    , m_curves(curves)
    , m_review(review)
    , m_commands(commands)
    , m_entitySummary(plainLabel())
    , m_report(new ReportTable(tr("Class"), this))
    , m_table(m_report->createView("report", tr("Report by class")))
    , m_both(new QSplitter)
    , m_caption(plainLabel())
    , m_counts(plainLabel())
    , m_hint(hintLabel())
    , m_precision(new UnitPlot(tr("Recall"), tr("Precision"), UnitPlot::Shape::Steps))
    , m_roc(
          new UnitPlot(tr("False positive rate"), tr("True positive rate"), UnitPlot::Shape::Line))
{
    m_table->horizontalHeader()->moveSection(ReportTable::iouColumn, 3);
    m_caption->setObjectName("curvesCaption");
    m_caption->setAlignment(Qt::AlignHCenter);
    m_counts->setObjectName("tagCounts");
    m_counts->setTextFormat(Qt::RichText);
    m_counts->setWordWrap(false);
    m_hint->setObjectName("curvesHint");
    m_precision->setObjectName("precisionCurve");
    m_roc->setObjectName("rocCurve");
    auto* plots = new QWidget;
    auto* layout = new QVBoxLayout(plots);
    layout->setContentsMargins({});
    layout->setSpacing(3);
    layout->addWidget(m_caption);
    layout->addWidget(m_counts, 0, Qt::AlignHCenter);
    for (QWidget* widget : std::initializer_list<QWidget*>{m_precision, m_roc, m_hint})
        layout->addWidget(widget, 1);

    m_both->addWidget(m_table);
    m_both->addWidget(plots);
    m_both->setSizes({6200, 3800});
    m_table->setColumnHidden(ReportTable::iouColumn + 1, true);
    m_entitySummary->setObjectName("entitySummary");
    auto* outer = new QVBoxLayout(this);
    outer->addWidget(new EntitySwitch(review));
    outer->addWidget(m_entitySummary);
    outer->addWidget(m_both, 1);
    setFocusProxy(m_table);

    onRowChosen(*m_table, [this](int row) { chooseClass(m_report->itemAt(row)); });
    const auto activate = [this] {
        const std::vector<int64_t>& labels = m_evaluator.result()->evaluation.matrix.labels;
        const int row = m_table->currentIndex().row();
        if (row < 0 || m_report->itemAt(row) >= m_evaluator.result()->report.classes.size()
            || m_review.showsEntities())
            return;
        const int64_t id = labels[m_report->itemAt(row)];
        m_review.show(SampleReview::Source::Matrix, ClassPair{id, id});
        m_commands.reveal("matrix");
    };
    connect(m_table, &QTableView::doubleClicked, this, activate);
    onEnter(*m_table, activate);
    connect(&review, &SampleReview::changed, this, &ClassesPanel::showReport);
    connect(&curves, &ClassCurves::resultChanged, this, &ClassesPanel::showChosenClass);
    showReport();
}

void ClassesPanel::showReport()
{
    const RunPtr& run = m_evaluator.result();
    const bool areEntities = m_review.showsEntities();
    if (!run || m_listed.lock() == (areEntities ? run->entityMatrix : run->matrix))
        return;
    m_listed = areEntities ? run->entityMatrix : run->matrix;
    if (const bool isWide = !run->report.columns.empty();
        isWide == m_table->isColumnHidden(ReportTable::iouColumn + 1))
        m_both->setSizes(isWide ? QList{7400, 2600} : QList{6200, 3800});
    const bool arePixels = run->evaluation.task == &segmentation();
    m_table->setColumnHidden(ReportTable::iouColumn, !arePixels);
    for (int own = 1; own <= ReportTable::ownColumns; ++own)
        m_table->setColumnHidden(ReportTable::iouColumn + own,
                                 own > std::ssize(run->report.columns));
    m_report->setHeader(3, arePixels ? tr("Dice") : tr("F1"));
    m_entitySummary->setVisible(areEntities);
    m_hint->parentWidget()->setVisible(!areEntities);
    if (areEntities) {
        const Entities& entities = *run->evaluation.entities;
        m_entitySummary->setText(toQt(entities.summary()));
        m_report->setRows(entities.types,
                          {entities.microAverage, entities.macroAverage, entities.weightedAverage});
        return;
    }
    m_report->setReport(run->report);
    const std::vector<int64_t>& labels = run->evaluation.matrix.labels;
    if (const auto found = std::ranges::find(labels, m_curves.asked().classId);
        found != labels.end())
        m_table->setCurrentIndex(m_report->index(m_report->rowOf(found - labels.begin()), 0));
    showChosenClass();
}

void ClassesPanel::chooseClass(size_t index)
{
    const std::vector<int64_t>& labels = m_evaluator.result()->evaluation.matrix.labels;
    if (index < m_evaluator.result()->report.classes.size() && !m_review.showsEntities()
        && m_curves.asked().classId != labels[index])
        m_curves.choose(labels[index]);
}

void ClassesPanel::showChosenClass()
{
    const ClassCurves& chosen = m_curves;
    const RunPtr& run = m_evaluator.result();
    m_counts->hide();
    if (!run || chosen.basis().run != run) {
        showHint(run && !run->evaluation.scores && !run->evaluation.findings
                     ? tr("Curves need each class's score, and this run has only predicted labels.")
                     : tr("Select a class to see its precision-recall and ROC curves."));
        return;
    }
    const ConfusionMatrix& matrix = run->evaluation.matrix;
    const size_t index = matrix.indexOf(chosen.basis().classId.value());
    const QString name = toQt(matrix.nameAt(index));
    if (run->evaluation.task == &multiLabel()) {
        m_counts->setText(twoByTwoText(run->report, index));
        m_counts->show();
    }
    if (!chosen.result()) {
        showHint(
            chosen.problem()
                ? chosen.problem()->message
                : (run->evaluation.task == &detection()
                       ? tr("%1 has no curve: that needs both true and found boxes.")
                       : tr(
                           "%1 has no curves: they need samples both of this class and of others."))
                      .arg(name));
        return;
    }
    const int64_t stride = chosen.result()->stride;
    m_caption->setText(
        run->evaluation.task == &detection() ? tr("%1, at an IoU of 0.5").arg(name)
            : stride == 1
            ? tr("%1 against the rest").arg(name)
            : tr("%1 against the rest, on one pixel in %2").arg(name, QString::number(stride)));
    showCurves(chosen.result());
}

void ClassesPanel::showCurves(const std::shared_ptr<const Curves>& curves)
{
    const auto number = [](double value) { return fixedText(value, 4); };
    const auto describe = [curves, number](qsizetype place) {
        if (place == 0)
            return tr("Above the highest score");
        const Curves::Point& point = curves->points[place - 1];
        return tr("Threshold %1\nPrecision %2\nRecall %3")
                   .arg(QString::number(point.threshold, 'g', 4), number(point.precision),
                        number(point.recall))
            + (std::isnan(curves->rocArea)
                   ? QString()
                   : tr("\nFalse positive rate %1").arg(number(point.falsePositiveRate)));
    };
    // At the lowest threshold all samples count as the class, which is what guessing gives.
    const bool hasRoc = !std::isnan(curves->rocArea);
    const double chance = hasRoc ? curves->points.back().precision : 0;
    UnitPlot::Curve precision{tr("Average precision %1").arg(number(curves->averagePrecision)),
                              {0},
                              {1},
                              chance,
                              chance,
                              describe};
    UnitPlot::Curve roc{tr("ROC area %1").arg(number(curves->rocArea)), {0}, {0}, 0, 1, describe};
    for (const Curves::Point& point : curves->points) {
        precision.x.append(point.recall);
        precision.y.append(point.precision);
        roc.x.append(point.falsePositiveRate);
        roc.y.append(point.recall);
    }
    m_precision->setCurve(std::move(precision));
    m_roc->setCurve(hasRoc ? std::move(roc) : UnitPlot::Curve());
    showHint({});
    m_roc->setVisible(hasRoc);
}

void ClassesPanel::showHint(const QString& hint)
{
    m_hint->setText(hint);
    m_hint->setVisible(!hint.isEmpty());
    for (QWidget* widget : std::initializer_list<QWidget*>{m_caption, m_precision, m_roc})
        widget->setVisible(hint.isEmpty());
}

} // namespace moduscope
