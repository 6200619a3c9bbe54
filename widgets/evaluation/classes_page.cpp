#include "widgets/evaluation/classes_page.h"

#include "model/document/convert.h"
#include "model/document/fixed_text.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/tables.h"
#include "widgets/evaluation/report_table.h"
#include "widgets/plots/unit_plot.h"

#include <QAction>
#include <QTableView>
#include <QVBoxLayout>

#include <algorithm>

namespace moduscope {

ClassesPage::ClassesPage(Jobs& jobs, QWidget* parent)
    : QSplitter(parent)
    , m_jobs(jobs)
    , m_report(new ReportTable(tr("Class"), this))
    , m_table(m_report->createView("report", tr("Report by class")))
    , m_caption(plainLabel())
    , m_hint(hintLabel())
    , m_precision(new UnitPlot(tr("Recall"), tr("Precision"), UnitPlot::Shape::Steps))
    , m_roc(
          new UnitPlot(tr("False positive rate"), tr("True positive rate"), UnitPlot::Shape::Line))
{
    m_caption->setObjectName("curvesCaption");
    m_caption->setAlignment(Qt::AlignHCenter);
    m_hint->setObjectName("curvesHint");
    m_precision->setObjectName("precisionCurve");
    m_roc->setObjectName("rocCurve");
    auto* curves = new QWidget;
    auto* layout = new QVBoxLayout(curves);
    layout->setContentsMargins({});
    layout->setSpacing(3);
    layout->addWidget(m_caption);
    for (QWidget* widget : std::initializer_list<QWidget*>{m_precision, m_roc, m_hint})
        layout->addWidget(widget, 1);
    addWidget(m_table);
    addWidget(curves);
    setSizes({5800, 4200});
    setContentsMargins(0, 3, 0, 0);

    onRowChosen(*m_table, [this](int row) { chooseClass(m_report->itemAt(row)); });
    // Not activated(), which some desktops send for the single click that asks for the curves.
    const auto activate = [this] {
        const int row = m_table->currentIndex().row();
        if (row >= 0 && m_report->itemAt(row) < m_run->report.classes.size())
            emit classActivated(m_report->itemAt(row));
    };
    connect(m_table, &QTableView::doubleClicked, this, activate);
    auto* enter = new QAction(m_table);
    enter->setShortcuts({Qt::Key_Return, Qt::Key_Enter});
    enter->setShortcutContext(Qt::WidgetShortcut);
    m_table->addAction(enter);
    connect(enter, &QAction::triggered, this, activate);
}

void ClassesPage::setRun(const RunPtr& run)
{
    m_job.drop();
    m_run = run;
    if (!run)
        return;
    m_report->setReport(run->report);
    showHint(run->evaluation.scores
                 ? tr("Select a class to see its precision-recall and ROC curves.")
                 : tr("Curves need each class's score, and this run has only predicted labels."));
    const std::vector<int64_t>& labels = run->evaluation.matrix.labels;
    if (const auto found = std::ranges::find(labels, m_classId); found != labels.end())
        m_table->setCurrentIndex(m_report->index(m_report->rowOf(found - labels.begin()), 0));
}

void ClassesPage::chooseClass(size_t index)
{
    using Result = std::shared_ptr<const Curves>;
    const ConfusionMatrix& matrix = m_run->evaluation.matrix;
    if (index >= matrix.size())
        return;
    m_classId = matrix.labels[index];
    if (!m_run->evaluation.scores)
        return;
    const auto work = [run = m_run, id = *m_classId](const Progress&) -> Result {
        std::optional<Curves> curves = classCurves(run->evaluation, id);
        return curves ? std::make_shared<Curves>(std::move(*curves)) : nullptr;
    };
    m_job.start(m_jobs, Jobs::Lane::Quick, {}, work,
                [this, name = toQt(matrix.nameAt(index))](const Outcome<Result>& outcome) {
                    const Result curves = outcome.value.value_or(nullptr);
                    if (!curves) {
                        showHint(outcome.problem ? outcome.problem->message
                                                 : tr("%1 has no curves: they need samples both of "
                                                      "this class and of others.")
                                                       .arg(name));
                        return;
                    }
                    m_caption->setText(curves->stride == 1
                                           ? tr("%1 against the rest").arg(name)
                                           : tr("%1 against the rest, on one pixel in %2")
                                                 .arg(name, QString::number(curves->stride)));
                    showCurves(curves);
                });
}

void ClassesPage::showCurves(const std::shared_ptr<const Curves>& curves)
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

void ClassesPage::showHint(const QString& hint)
{
    m_hint->setText(hint);
    m_hint->setVisible(!hint.isEmpty());
    for (QWidget* widget : std::initializer_list<QWidget*>{m_caption, m_precision, m_roc})
        widget->setVisible(hint.isEmpty());
}

} // namespace moduscope
