#include "widgets/panels/costs/costs_panel.h"

#include "model/document/convert.h"
#include "model/document/run_costs.h"
#include "widgets/common/banner.h"
#include "widgets/common/fields.h"
#include "widgets/common/sorted_table.h"
#include "widgets/common/tables.h"
#include "widgets/panels/costs/shrink_view.h"
#include "widgets/panels/costs/trade_plot.h"

namespace moduscope {
namespace {

enum CostColumn { RecipeColumn, FigureColumn, CountColumn, SizeColumn, LatencyColumn, DataColumn };

QString figureTitleOf(const EvaluationResult& run)
{
    return run.evaluation.perplexity ? CostsPanel::tr("Perplexity")
        : run.figure                 ? toQt(run.figure->title)
                                     : CostsPanel::tr("Accuracy");
}

/// In per cent, unless it is a perplexity.
double figureOf(const EvaluationResult& run)
{
    return run.evaluation.perplexity ? run.evaluation.perplexity->value
                                     : 100 * (run.figure ? run.figure->value : run.report.accuracy);
}

SortedTable::Cell costCell(const EvaluationResult& run, const RunningCost* cost, int column)
{
    if (column == RecipeColumn)
        return {run.title(), run.number};
    if (column == DataColumn)
        return {run.dataName()};
    if (column == FigureColumn)
        return {run.headline(2), figureOf(run), true};
    if (column == CountColumn)
        return SortedTable::Cell::count(run.evaluation.samplesDone);
    if (column == SizeColumn)
        return run.bytes > 0 ? SortedTable::Cell{toQt(bytesText(run.bytes)), run.bytes, true}
                             : SortedTable::Cell();
    if (cost == nullptr)
        return {run.isNetworkLost ? CostsPanel::tr("model gone") : QString()};
    return {toQt(latencyText(cost->seconds)), cost->seconds, true};
}

} // namespace

CostsPanel::CostsPanel(Evaluator& evaluator, RunCosts& costs, Shrinker& shrinker)
    : m_evaluator(evaluator)
    , m_costs(costs)
    , m_rows(new SortedTable(
          {tr("Run"), tr("Accuracy"), tr("Samples"), tr("Size"), tr("Latency"), tr("Data")}, this))
    , m_table(m_rows->createView("costs", tr("Costs of the runs")))
    , m_axis(new QComboBox)
    , m_plot(new TradePlot)
    , m_banner(new Banner)
{
    m_table->setTextElideMode(Qt::ElideMiddle);
    m_axis->setObjectName("costAxis");
    m_axis->setAccessibleName(tr("Cost"));
    m_axis->addItems({tr("Against size"), tr("Against latency")});
    QPushButton* again = newButton("measureAgain", tr("Time again"),
                                   tr("The latency is that of one sample on this machine"));
    setFocusProxy(m_table);

    auto* controls = new QHBoxLayout;
    controls->addWidget(m_axis);
    controls->addStretch();
    controls->addWidget(again);
    auto* grid = new QGridLayout;
    grid->addWidget(m_plot, 0, 0, 2, 1);
    grid->addLayout(controls, 0, 1);
    grid->addWidget(m_table, 1, 1);
    grid->setColumnStretch(0, 4);
    grid->setColumnStretch(1, 5);
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(m_banner);
    layout->addLayout(grid, 1);
    layout->addWidget(new ShrinkView(shrinker));

    onRowChosen(*m_table,
                [this](int row) { m_evaluator.review(m_evaluator.runs()[m_rows->itemAt(row)]); });
    connect(m_plot, &TradePlot::chosen, this, [this](int number) {
        for (const RunPtr& run : std::vector(m_evaluator.runs())) {
            if (run->number == number)
                m_evaluator.review(run);
        }
    });
    connect(again, &QPushButton::clicked, &costs, &RunCosts::measureAgain);
    connect(m_axis, &QComboBox::currentIndexChanged, this, &CostsPanel::plotCosts);
    connect(&costs, &RunCosts::resultChanged, this, &CostsPanel::listCosts);
    connect(&evaluator, &Evaluator::runsChanged, this, &CostsPanel::listCosts);
    connect(&evaluator, &Evaluator::resultChanged, this, &CostsPanel::plotCosts);
    listCosts();
}

void CostsPanel::showEvent(QShowEvent* /*event*/)
{
    m_costs.setOn(true);
}

void CostsPanel::hideEvent(QHideEvent* /*event*/)
{
    m_costs.setOn(false);
}

void CostsPanel::listCosts()
{
    m_banner->showNews(m_costs.problem(), {});
    const std::vector<RunPtr>& runs = m_evaluator.runs();
    m_rows->setItems(runs.size(), [&costs = m_costs, runs](size_t item, int column) {
        return costCell(*runs[item], costs.of(*runs[item]), column);
    });
    m_table->setColumnHidden(DataColumn, std::ranges::all_of(runs, [&](const RunPtr& run) {
                                 return run->data.path == runs.front()->data.path;
                             }));
    // After a trial only its held-out samples count.
    m_table->setColumnHidden(CountColumn, std::ranges::all_of(runs, [&](const RunPtr& run) {
                                 return run->evaluation.samplesDone
                                     == runs.front()->evaluation.samplesDone;
                             }));
    plotCosts();
}

void CostsPanel::plotCosts()
{
    const RunPtr& reviewed = m_evaluator.result();
    const QString title = reviewed ? figureTitleOf(*reviewed) : tr("Accuracy");
    const bool isBySize = m_axis->currentIndex() == 0;
    std::vector<TradePlot::Point> points;
    for (size_t item = 0; const RunPtr& run : m_evaluator.runs()) {
        if (run == reviewed)
            m_table->setCurrentIndex(m_rows->index(m_rows->rowOf(item), 0));
        ++item;
        const RunningCost* cost = m_costs.of(*run);
        const double price = isBySize ? double(run->bytes) / 1e6
            : cost != nullptr         ? 1000 * cost->seconds
                                      : 0;
        // Figures on other data do not compare.
        if (price > 0 && figureTitleOf(*run) == title && std::isfinite(figureOf(*run))
            && (!reviewed || run->data.path == reviewed->data.path))
            points.push_back({run->number,
                              {price, figureOf(*run)},
                              tr("%1\n%2 on %L3 samples")
                                  .arg(run->title(), run->headline(2))
                                  .arg(run->evaluation.samplesDone)});
    }
    m_rows->setHeader(FigureColumn, title);
    m_plot->xAxis->setLabel(isBySize ? tr("Size in MB") : tr("Latency in ms"));
    m_plot->yAxis->setLabel(reviewed && reviewed->evaluation.perplexity ? title
                                                                        : tr("%1 in %").arg(title));
    m_plot->setPoints(std::move(points), reviewed ? reviewed->number : 0);
}

} // namespace moduscope
