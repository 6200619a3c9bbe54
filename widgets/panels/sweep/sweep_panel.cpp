#include "widgets/panels/sweep/sweep_panel.h"

#include "model/document/convert.h"
#include "model/document/data_source.h"
#include "model/document/document.h"
#include "model/document/evaluator.h"
#include "model/document/fixed_text.h"
#include "model/document/module_selection.h"
#include "widgets/common/banner.h"
#include "widgets/common/commands.h"
#include "widgets/common/next_step.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/sorted_table.h"
#include "widgets/common/tables.h"
#include "widgets/panels/sweep/head_map.h"
#include "widgets/panels/sweep/sweep_form.h"
#include "widgets/panels/sweep/sweep_plot.h"

#include <QAction>
#include <QBoxLayout>
#include <QHeaderView>
#include <QPushButton>
#include <QScopedValueRollback>
#include <QSplitter>
#include <QTableView>

#include <algorithm>

namespace moduscope {
namespace {

using Cell = SortedTable::Cell;

enum Column { Path, Lost, Accuracy, Fixed, Broken, Chance, Remark };

Cell cellOf(const Sweep& sweep, size_t index, Column column)
{
    const Sweep::Point& point = sweep.points[index];
    if (column != Path && !point.isMeasured())
        return {column == Remark ? toQt(point.refusal) : QString()};
    switch (column) {
    case Path:
        return {toQt(sweep.titleAt(index))};
    case Lost:
        return {fixedText(sweep.costOf(point), 2).replace('-', "−"), sweep.costOf(point), true};
    case Accuracy:
        return {toQt(sweep.valueText(point)), sweep.valueOf(point), true};
    case Fixed:
        return Cell::count(point.fixed);
    case Broken:
        return Cell::count(point.broken);
    case Chance:
        return {point.pValue < 1e-4 ? "< 0.0001" : QString::number(point.pValue, 'g', 2),
                point.pValue, true};
    case Remark:
        return {toQt(join(point.warnings, " "))};
    }
    return {};
}

/// The caption of a step in force that has the same transform. Empty if there is none.
QString stepLike(const Step& swept, const Document& document)
{
    for (const Step& step : document.recipe()) {
        if (step.enabled && step.op == swept.op)
            return toQt(caption(step));
    }
    return {};
}

} // namespace

SweepPanel::SweepPanel(Document& document, ModuleSelection& selection, DataSource& data,
                       Evaluator& evaluator, Sweeper& sweeper, const Commands& commands)
    : m_document(document)
    , m_selection(selection)
    , m_data(data)
    , m_evaluator(evaluator)
    , m_commands(commands)
    , m_sweeper(sweeper)
    , m_form(new SweepForm(selection))
    , m_banner(new Banner)
    , m_hint(new NextStep("sweepHint", "sliders"))
    , m_start(new QAction(tr("Start the sweep"), this))
    , m_summary(plainLabel())
    , m_plot(new SweepPlot)
    , m_heads(new HeadMap)
    , m_key(plainLabel())
    , m_rows(new SortedTable({tr("Module"), tr("Points lost"), tr("Accuracy"), tr("Fixed"),
                              tr("Broken"), tr("p"), tr("Remark")},
                             this))
    , m_table(m_rows->createView("sweepTable", tr("Cost at each module")))
    , m_apply(new QPushButton(tr("Apply there")))
    , m_results(createResults())
{
    m_banner->setObjectName("sweepProblem");
    connect(m_banner, &Banner::answered, this,
            [this](const Answer& answer) { m_data.answer(answer); });
    connect(m_start, &QAction::triggered, this, &SweepPanel::start);
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(m_form);
    layout->addWidget(m_banner);
    layout->addWidget(m_hint, 1);
    layout->addWidget(m_results, 1);

    connect(m_form, &SweepForm::submitted, this, &SweepPanel::start);
    connect(&document, &Document::opened, m_form, &SweepForm::clearModules);
    connect(m_plot, &SweepPlot::chosen, this, &SweepPanel::choose);
    connect(m_heads, &HeadMap::chosen, this, &SweepPanel::choose);
    onRowChosen(*m_table, [this](int row) {
        if (!m_isMarking)
            choose(m_rows->itemAt(row));
    });
    connect(m_apply, &QPushButton::clicked, this, [this] {
        if (const std::optional<size_t> index = current())
            m_document.apply({m_sweeper.result()->stepAt(*index)});
    });
    connect(&m_sweeper, &Sweeper::resultChanged, this, &SweepPanel::showSweep);
    connect(&m_sweeper, &Sweeper::changed, this, &SweepPanel::showState);
    connect(&selection, &ModuleSelection::currentChanged, this, [this] {
        showCurrent();
        if (const std::optional<size_t> index = current())
            m_table->scrollTo(m_rows->index(m_rows->rowOf(*index), Path));
    });
    showSweep();
}

QWidget* SweepPanel::createResults()
{
    QFont bold = font();
    bold.setBold(true);
    m_summary->setFont(bold);
    m_summary->setObjectName("sweepSummary");
    m_apply->setObjectName("applySweepStep");
    m_apply->setToolTip(tr("Apply the step to the selected module, as an edit that can be undone"));
    QHeaderView& header = *m_table->horizontalHeader();
    header.setSectionResizeMode(Path, QHeaderView::ResizeToContents);
    header.setSectionResizeMode(Remark, QHeaderView::Stretch);
    m_key->setForegroundRole(QPalette::PlaceholderText);

    auto* views = new QSplitter;
    views->addWidget(m_plot);
    views->addWidget(m_heads);
    views->addWidget(m_table);
    views->setSizes({5500, 5500, 4500});
    auto* footer = new QHBoxLayout;
    footer->addWidget(m_key, 1);
    footer->addWidget(m_apply);
    auto* results = new QWidget;
    auto* layout = new QVBoxLayout(results);
    layout->setContentsMargins({});
    layout->addWidget(m_summary);
    layout->addWidget(views, 1);
    layout->addLayout(footer);
    return results;
}

void SweepPanel::start()
{
    m_banner->clear();
    try {
        m_sweeper.start(m_form->step());
    } catch (const Error& mistake) {
        m_banner->showProblem(Problem::from(mistake));
    }
}

void SweepPanel::choose(size_t index)
{
    // An edit since the sweep may have removed the module.
    const std::string& path = m_sweeper.result()->paths[index];
    m_chosen = index;
    if (m_document.network()->outline().findNode(path))
        m_selection.choose(toQt(path), false);
    showCurrent();
    m_table->scrollTo(m_rows->index(m_rows->rowOf(index), Path));
}

std::optional<size_t> SweepPanel::current() const
{
    const auto& sweep = m_sweeper.result();
    if (!sweep)
        return std::nullopt;
    const std::string path = m_selection.current().toStdString();
    if (m_chosen < sweep->points.size() && sweep->paths[m_chosen] == path)
        return m_chosen;
    const size_t index = std::ranges::find(sweep->paths, path) - sweep->paths.begin();
    return index < sweep->points.size() ? std::optional(index) : std::nullopt;
}

void SweepPanel::showSweep()
{
    const std::shared_ptr<const Sweep> sweep = m_sweeper.result();
    if (sweep) {
        const bool isOfHeads = !sweep->heads.empty();
        m_plot->setVisible(!isOfHeads);
        m_heads->setVisible(isOfHeads);
        if (isOfHeads)
            m_heads->setSweep(sweep);
        else
            m_plot->setSweep(sweep);
        m_key->setText(
            isOfHeads ? tr("Orange heads are missed when they are ablated. A click selects one.")
                      : tr("A hollow bar may be noise (p ≥ 0.05), and a cross is a module that "
                           "refused the step. A click selects the module."));
        m_rows->setHeader(Lost, sweep->perplexity ? tr("Rise") : tr("Points lost"));
        m_rows->setHeader(Accuracy, toQt(sweep->measure()));
    }
    m_rows->setItems(sweep ? sweep->points.size() : 0, [sweep](size_t item, int column) {
        return cellOf(*sweep, item, Column(column));
    });
    if (!sweep)
        m_banner->clear(); // of a mistake in the form, too
    showState();
    showCurrent();
}

void SweepPanel::offerNextStep()
{
    if (m_sweeper.isRunning())
        m_hint->offer(tr("Evaluating the model as it is… Esc cancels."));
    else if (!m_evaluator.canStart())
        m_hint->offer(tr("A sweep needs data whose labels fit the model."),
                      m_commands.dataOffers());
    else
        m_hint->offer(
            tr("A sweep applies the transform to each module in turn, on a copy of the "
               "model, and plots the accuracy lost or the rise in perplexity. It edits nothing."),
            {m_start});
}

void SweepPanel::showState()
{
    const auto& sweep = m_sweeper.result();
    m_form->setCanStart(m_evaluator.canStart());
    m_hint->setVisible(!sweep);
    offerNextStep();
    m_banner->showNews(m_sweeper.problem(),
                       sweep ? toQt(sweep->warnings) + toQt(sweep->notes) : QStringList());
    m_results->setVisible(sweep != nullptr);
    if (!sweep)
        return;
    QString summary = toQt(sweep->summary());
    if (sweep->isPartial() && !m_sweeper.isRunning())
        summary.prepend(tr("⚠ Partial. "));
    if (m_sweeper.state() == Sweeper::State::OutOfDate)
        summary.prepend(tr("⚠ Out of date. "));
    else if (const QString earlier = stepLike(sweep->step, m_document); !earlier.isEmpty())
        summary += tr(" ⚠ This is on top of the step “%1”. Switch that off in the history to see "
                      "what each module costs by itself.")
                       .arg(earlier);
    m_summary->setText(summary);
}

void SweepPanel::showCurrent()
{
    const QScopedValueRollback marking(m_isMarking, true);
    const std::optional<size_t> index = current();
    m_plot->setCurrent(m_plot->isHidden() ? std::nullopt : index);
    m_heads->setCurrent(index);
    m_apply->setEnabled(index && m_sweeper.result()->points[*index].isMeasured());
    // Each new row resets the table, which must not scroll it back.
    m_table->setAutoScroll(false);
    m_table->setCurrentIndex(index ? m_rows->index(m_rows->rowOf(*index), Path) : QModelIndex());
    m_table->setAutoScroll(true);
}

} // namespace moduscope
