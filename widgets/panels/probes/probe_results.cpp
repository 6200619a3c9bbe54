#include "widgets/panels/probes/probe_results.h"

#include "model/document/convert.h"
#include "widgets/common/fields.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/tables.h"
#include "widgets/panels/probes/cut_table.h"
#include "widgets/panels/probes/probe_plot.h"
#include "widgets/plots/confusion_plot.h"

#include <QBoxLayout>
#include <QPushButton>
#include <QScopedValueRollback>
#include <QSplitter>
#include <QTabWidget>
#include <QTableView>

namespace moduscope {

ProbeResults::ProbeResults(Document& document, ModuleSelection& selection, Prober& prober,
                           CutMeter& meter, QWidget* parent)
    : QWidget(parent)
    , m_document(document)
    , m_selection(selection)
    , m_prober(prober)
    , m_meter(meter)
    , m_suggestion(plainLabel())
    , m_apply(newButton("applySuggestion", tr("Apply suggestion"),
                        tr("Freeze up to the suggested cut, as an edit that can be undone")))
    , m_plot(new ProbePlot)
    , m_matrixTitle(plainLabel())
    , m_matrix(new ConfusionPlot)
    , m_rows(new TextTableModel(cutHeaders(), this))
    , m_table(m_rows->createView())
    , m_caption(plainLabel())
    , m_measure(newButton("measureCuts", tr("Measure again"), tr("Time a step at each cut")))
    , m_freeze(newButton("freezeUpTo", tr("Freeze up to here"),
                         tr("Freeze all up to the selected row, and unfreeze the rest")))
    , m_newHead(newButton("newHead", {}))
    , m_install(newButton("installProbe", tr("Install probe as head")))
{
    m_suggestion->setObjectName("suggestion");
    m_matrixTitle->setObjectName("probeMatrixTitle");
    m_matrix->setObjectName("probeMatrix");
    m_table->setObjectName("cutTable");
    m_table->setAccessibleName(tr("Accuracy and cost of each cut"));
    m_caption->setObjectName("cutCaption");
    m_apply->setProperty("primary", true);
    createLayout();

    connect(m_plot, &ProbePlot::chosen, this, [this](size_t probe) { choose(int(probe) + 1); });
    onRowChosen(*m_table, [this](int row) {
        if (!m_isMarking)
            choose(row);
    });
    connect(m_apply, &QPushButton::clicked, this, [this] {
        const ProbeStudy& study = m_prober.result()->study;
        m_prober.freezeUpTo(study.probes[study.suggestion.probe.value()].cut);
    });
    connect(m_freeze, &QPushButton::clicked, this,
            [this] { m_prober.freezeUpTo(m_meter.rows()[m_row].cut); });
    connect(m_newHead, &QPushButton::clicked, &prober, &Prober::giveNewHead);
    connect(m_install, &QPushButton::clicked, &prober, &Prober::installHead);
    connect(m_measure, &QPushButton::clicked, &meter, &CutMeter::measureAgain);
    connect(&prober, &Prober::resultChanged, this, &ProbeResults::showStudy);
    connect(&prober, &Prober::changed, this, &ProbeResults::showState);
    connect(&meter, &CutMeter::changed, this, &ProbeResults::showCosts);
    showStudy();
}

void ProbeResults::createLayout()
{
    QFont bold = font();
    bold.setBold(true);
    m_suggestion->setFont(bold);
    m_caption->setForegroundRole(QPalette::PlaceholderText);
    m_matrixTitle->setAlignment(Qt::AlignCenter);
    auto* header = new QHBoxLayout;
    header->addWidget(m_suggestion, 1);
    header->addWidget(m_apply);

    auto* matrix = new QWidget;
    auto* matrixLayout = new QVBoxLayout(matrix);
    matrixLayout->setContentsMargins({});
    matrixLayout->setSpacing(2);
    matrixLayout->addWidget(m_matrixTitle);
    matrixLayout->addWidget(m_matrix, 1);
    auto* plots = new QTabWidget;
    plots->setObjectName("probeViews");
    plots->setDocumentMode(true);
    plots->addTab(m_plot, tr("Accuracy by depth"));
    plots->addTab(matrix, tr("Matrix"));
    auto* costs = new QWidget;
    auto* costsLayout = new QVBoxLayout(costs);
    costsLayout->setContentsMargins(4, 0, 0, 0);
    costsLayout->addWidget(m_table, 1);
    costsLayout->addWidget(m_caption);
    auto* views = new QSplitter;
    views->addWidget(plots);
    views->addWidget(costs);
    views->setSizes({3500, 6500});

    auto* footer = new QHBoxLayout;
    footer->addWidget(m_freeze);
    footer->addWidget(m_newHead);
    footer->addWidget(m_install);
    footer->addStretch();
    footer->addWidget(m_measure);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addLayout(header);
    layout->addWidget(views, 1);
    layout->addLayout(footer);
}

void ProbeResults::showStudy()
{
    const ProbeResultPtr& result = m_prober.result();
    m_plot->setResult(result);
    if (!result)
        return;
    const ProbeStudy& study = result->study;
    m_newHead->setText(tr("New head for %1").arg(toQt(counted(study.classes, "class", "classes"))));
    showCosts();
    showRow(int(study.suggestion.probe.value_or(study.probes.size() - 1)) + 1);
    showState();
}

void ProbeResults::showCosts()
{
    const ProbeResultPtr& result = m_prober.result();
    if (!result) {
        m_rows->setRows({});
        return;
    }
    const ProbeStudy& study = result->study;
    m_rows->setRows(cutRows(study, m_meter));
    const QString split = tr("Fitted to %1 and tested on %2 others.")
                              .arg(toQt(counted(std::ssize(study.split.training), "sample")),
                                   toQt(groupedDigits(std::ssize(study.split.heldOut))));
    m_caption->setText((QStringList{split, cutCaption(m_meter)} + toQt(study.notes)).join(' '));
}

void ProbeResults::showState()
{
    if (!m_prober.result())
        return;
    const ProbeStudy& study = m_prober.result()->study;
    const QString cause = m_prober.whyStale();
    const QString stale = cause.isEmpty() ? cause : tr("Out of date: %1. Probe again.").arg(cause);
    m_suggestion->setText((stale.isEmpty() ? stale : "⚠ " + stale + ' ')
                          + toQt(study.suggestion.reason));
    m_suggestion->setForegroundRole(stale.isEmpty() ? QPalette::WindowText
                                                    : QPalette::PlaceholderText);
    m_measure->setEnabled(m_meter.canMeasure());
    m_apply->setEnabled(study.suggestion.probe.has_value());

    const auto offer = [](QPushButton& button, const QString& obstacle, const QString& purpose) {
        button.setEnabled(obstacle.isEmpty());
        button.setToolTip(plainToolTip(obstacle.isEmpty() ? purpose : obstacle));
        button.setAccessibleDescription(obstacle);
    };
    const QString classifier = toQt(study.classifier);
    offer(*m_newHead, classifier.isEmpty() ? tr("The model has no known classifier.") : QString(),
          tr("Give %1 fresh weights for the data's classes").arg(classifier));
    offer(*m_install, m_prober.result()->install.empty() ? toQt(study.headObstacle) : stale,
          tr("Give %1 the weights of the probe on its input").arg(classifier));
}

void ProbeResults::choose(int row)
{
    showRow(row);
    // An edit since the study may have removed the module.
    const std::string& path = m_meter.rows()[row].cut.path;
    if (row > 0 && m_document.network()->outline().findNode(path))
        m_selection.choose(toQt(path), false);
}

void ProbeResults::showRow(int row)
{
    const QScopedValueRollback marking(m_isMarking, true);
    m_row = row;
    m_table->selectRow(row);
    m_freeze->setText(row == 0 ? tr("Unfreeze all") : tr("Freeze up to here"));
    m_plot->setCurrent(row == 0 ? std::nullopt : std::optional<size_t>(row - 1));
    if (row == 0)
        return; // the matrix stays, under its own title
    const ProbeResult& result = *m_prober.result();
    const Probe& probe = result.study.probes[row - 1];
    m_matrixTitle->setText(tr("Probe at %1, on held-out samples").arg(toQt(probe.cut.title())));
    const IndexedMatrixPtr& matrix = result.matrices[row - 1];
    m_matrix->setDisplay(matrix, {.boostsFaint = matrix->matrix.size() >= manyClasses});
}

} // namespace moduscope
