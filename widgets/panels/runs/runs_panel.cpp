#include "widgets/panels/runs/runs_panel.h"

#include "model/document/convert.h"
#include "model/document/evaluator.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/sorted_table.h"
#include "widgets/common/tables.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QPushButton>
#include <QShortcut>
#include <QTableView>

#include <algorithm>

namespace moduscope {
namespace {

using Cell = SortedTable::Cell;

enum Column {
    Number,
    State,
    Steps,
    Accuracy,
    MacroF1,
    Differences,
    Data,
    Model,
    Arithmetic,
    Place,
    OwnFigure
};

/// The settings of a run that some other run does not share.
QString differencesOf(const EvaluationResult& run, const std::vector<RunPtr>& runs)
{
    QStringList shared = run.settings();
    QStringList versions;
    for (const RunPtr& other : runs) {
        if (bool(other->network) != bool(run.network))
            continue;
        shared.removeIf([theirs = other->settings()](const QString& phrase) {
            return !theirs.contains(phrase);
        });
        if (other->data.path == run.data.path && !versions.contains(toQt(other->dataFingerprint)))
            versions.append(toQt(other->dataFingerprint));
    }
    QStringList own = run.settings();
    own.removeIf([&](const QString& phrase) { return shared.contains(phrase); });
    if (versions.size() > 1)
        own.prepend(RunsPanel::tr("version %1 of the data")
                        .arg(versions.indexOf(toQt(run.dataFingerprint)) + 1));
    if (std::ranges::any_of(runs, [&](const RunPtr& other) {
            return run.network && other->network && other->model != run.model;
        }))
        own.prepend(run.model);
    if (run.evaluation.trainedOn > 0)
        own.append(RunsPanel::tr("held-out samples only"));
    return own.join(", ");
}

Cell cellOf(const Evaluator& evaluator, const EvaluationResult& run, Column column)
{
    const Evaluation& evaluation = run.evaluation;
    switch (column) {
    case Number:
        return Cell::count(run.number);
    case State: {
        QStringList marks;
        if (!evaluator.whyStale(run).isEmpty())
            marks.append(run.isTrial() && !evaluator.isInModel(run) ? RunsPanel::tr("not kept")
                                                                    : RunsPanel::tr("stale"));
        if (evaluation.isPartial())
            marks.append(RunsPanel::tr("partial"));
        const QString live =
            &run == evaluator.liveRun().get() ? RunsPanel::tr(", live") : QString();
        if (!marks.isEmpty())
            return {"⚠ " + marks.join(", ") + live};
        return {run.network ? RunsPanel::tr("current") + live : RunsPanel::tr("imported")};
    }
    case Steps:
        return {run.recipeText()};
    case Accuracy:
        return Cell::ratio(run.report.accuracy);
    case OwnFigure:
        return evaluation.perplexity ? Cell{run.headline(2), evaluation.perplexity->value, true}
            : run.figure             ? Cell::ratio(run.figure->value)
                                     : Cell();
    case MacroF1:
        return Cell::ratio(run.report.macroAverage.f1);
    case Differences:
        return {differencesOf(run, evaluator.runs())};
    case Data:
        return {run.dataName()};
    case Model:
        return {run.model};
    case Arithmetic:
        return {run.network ? toQt(precisionTitle(evaluation.run.precision)) : QString()};
    case Place:
        return {run.network ? toQt(evaluation.run.device.name) : QString()};
    }
    return {};
}

} // namespace

RunsPanel::RunsPanel(Evaluator& evaluator, QWidget* parent)
    : QWidget(parent)
    , m_evaluator(evaluator)
    , m_runs(new SortedTable({tr("Run"), tr("State"), tr("Recipe"), tr("Accuracy"), tr("Macro F1"),
                              tr("Differs in"), tr("Data"), tr("Model"), tr("Precision"),
                              tr("Device"), tr("Perplexity")},
                             this))
    , m_table(m_runs->createView("runs", tr("Runs")))
{
    QHeaderView& header = *m_table->horizontalHeader();
    header.setSectionResizeMode(Number, QHeaderView::ResizeToContents);
    header.setMaximumSectionSize(40 * fontMetrics().averageCharWidth());
    header.setStretchLastSection(true);
    header.moveSection(OwnFigure, Accuracy);
    auto* remove = new QPushButton(tr("Remove run"));
    remove->setObjectName("removeRun");
    QLabel* hint =
        plainLabel(tr("The other panels show the selected run. A run keeps its weights in "
                      "memory until it is removed."));
    hint->setForegroundRole(QPalette::PlaceholderText);

    auto* footer = new QHBoxLayout;
    footer->addWidget(hint, 1);
    footer->addWidget(remove);
    auto* layout = new QVBoxLayout(this);
    setFocusProxy(m_table);
    layout->addWidget(m_table, 1);
    layout->addLayout(footer);

    const auto removeReviewed = [this] { m_evaluator.remove(RunPtr(m_evaluator.result())); };
    connect(remove, &QPushButton::clicked, this, removeReviewed);
    connect(new QShortcut(QKeySequence::Delete, m_table, nullptr, nullptr, Qt::WidgetShortcut),
            &QShortcut::activated, this, removeReviewed);
    onRowChosen(*m_table,
                [this](int row) { m_evaluator.review(m_evaluator.runs()[m_runs->itemAt(row)]); });
    connect(&evaluator, &Evaluator::runsChanged, this, &RunsPanel::listRuns);
    connect(&evaluator, &Evaluator::resultChanged, this, &RunsPanel::markReviewed);
    connect(&evaluator, &Evaluator::stateChanged, this, [this] {
        if (const int rows = m_runs->rowCount({}); rows > 0)
            emit m_runs->dataChanged(m_runs->index(0, State), m_runs->index(rows - 1, State));
    });
    listRuns();
}

void RunsPanel::listRuns()
{
    m_runs->setItems(
        m_evaluator.runs().size(),
        [&evaluator = m_evaluator, runs = m_evaluator.runs()](size_t item, int column) {
            return cellOf(evaluator, *runs[item], Column(column));
        });
    QStringList figures;
    for (const RunPtr& run : m_evaluator.runs()) {
        if (run->figure || run->evaluation.perplexity)
            figures.append(run->figure ? toQt(run->figure->title) : tr("Perplexity"));
    }
    figures.removeDuplicates();
    m_runs->setHeader(OwnFigure, figures.join(" / "));
    m_table->setColumnHidden(OwnFigure, figures.isEmpty());
    markReviewed();
}

void RunsPanel::markReviewed()
{
    const std::vector<RunPtr>& runs = m_evaluator.runs();
    if (const auto found = std::ranges::find(runs, m_evaluator.result()); found != runs.end())
        m_table->setCurrentIndex(m_runs->index(m_runs->rowOf(found - runs.begin()), 0));
}

} // namespace moduscope
