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

ClassesPanel::ClassesPanel(Evaluator& evaluator, ClassCurves& curves, SampleReview& review,
                           const Commands& commands)
    : m_evaluator(evaluator)
    , m_curves(curves)
    , m_review(review)
    , m_commands(commands)
    , m_entitySummary(plainLabel())
    , m_report(new ReportTable(tr("Class"), this))
    , m_table(m_report->createView("report", tr("Report by class")))
    , m_caption(plainLabel())
    , m_hint(hintLabel())
    , m_precision(new UnitPlot(tr("Recall"), tr("Precision"), UnitPlot::Shape::Steps))
    , m_roc(
          new UnitPlot(tr("False positive rate"), tr("True positive rate"), UnitPlot::Shape::Line))
{
    m_table->horizontalHeader()->moveSection(ReportTable::iouColumn, 3);
    m_caption->setObjectName("curvesCaption");
    m_caption->setAlignment(Qt::AlignHCenter);
    m_hint->setObjectName("curvesHint");
    m_precision->setObjectName("precisionCurve");
    m_roc->setObjectName("rocCurve");
    auto* plots = new QWidget;
    auto* layout = new QVBoxLayout(plots);
    layout->setContentsMargins({});
    layout->setSpacing(3);
    layout->addWidget(m_caption);
    for (QWidget* widget : std::initializer_list<QWidget*>{m_precision, m_roc, m_hint})
        layout->addWidget(widget, 1);
    auto* both = new QSplitter;
    both->addWidget(m_table);
    both->addWidget(plots);
    both->setSizes({6200, 3800});
    m_entitySummary->setObjectName("entitySummary");
    auto* outer = new QVBoxLayout(this);
    outer->addWidget(new EntitySwitch(review));
    outer->addWidget(m_entitySummary);
    outer->addWidget(both, 1);
    setFocusProxy(m_table);

    onRowChosen(*m_table, [this](int row) { chooseClass(m_report->itemAt(row)); });
    const auto activate = [this] {
        const std::vector<int64_t>& labels = m_evaluator.result()->evaluation.matrix.labels;
        const int row = m_table->currentIndex().row();
        if (row < 0 || m_report->itemAt(row) >= labels.size() || m_review.showsEntities())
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
    const bool arePixels = run->evaluation.task == &segmentation();
    m_table->setColumnHidden(ReportTable::iouColumn, !arePixels);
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
    if (index < labels.size() && !m_review.showsEntities()
        && m_curves.asked().classId != labels[index])
        m_curves.choose(labels[index]);
}

void ClassesPanel::showChosenClass()
{
    const ClassCurves& chosen = m_curves;
    const RunPtr& run = m_evaluator.result();
    if (!run || chosen.basis().run != run) {
        showHint(run && !run->evaluation.scores
                     ? tr("Curves need each class's score, and this run has only predicted labels.")
                     : tr("Select a class to see its precision-recall and ROC curves."));
        return;
    }
    const ConfusionMatrix& matrix = run->evaluation.matrix;
    const QString name = toQt(matrix.nameAt(std::ranges::find(matrix.labels, chosen.basis().classId)
                                            - matrix.labels.begin()));
    if (!chosen.result()) {
        showHint(chosen.problem()
                     ? chosen.problem()->message
                     : tr("%1 has no curves: they need samples both of this class and of others.")
                           .arg(name));
        return;
    }
    const int64_t stride = chosen.result()->stride;
    m_caption->setText(
        stride == 1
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
        return tr("Threshold %1\nPrecision %2\nRecall %3\nFalse positive rate %4")
            .arg(QString::number(point.threshold, 'g', 4), number(point.precision),
                 number(point.recall), number(point.falsePositiveRate));
    };
    // At the lowest threshold all samples count as the class, which is what guessing gives.
    const double chance = curves->points.back().precision;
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
    m_roc->setCurve(std::move(roc));
    showHint({});
}

void ClassesPanel::showHint(const QString& hint)
{
    m_hint->setText(hint);
    m_hint->setVisible(!hint.isEmpty());
    for (QWidget* widget : std::initializer_list<QWidget*>{m_caption, m_precision, m_roc})
        widget->setVisible(hint.isEmpty());
}

} // namespace moduscope
