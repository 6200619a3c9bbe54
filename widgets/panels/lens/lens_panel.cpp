#include "widgets/panels/lens/lens_panel.h"

#include "model/document/convert.h"
#include "model/document/fixed_text.h"
#include "model/document/module_selection.h"
#include "model/document/prompter.h"
#include "widgets/common/colour_map.h"
#include "widgets/common/commands.h"
#include "widgets/common/next_step.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/tables.h"

#include <QAction>
#include <QHeaderView>
#include <QScrollBar>
#include <QTableWidget>
#include <QVBoxLayout>

namespace moduscope {
namespace {

QTableWidgetItem* lensCell(const Candidates& candidates, const Vocabulary& vocabulary,
                           const std::string& block)
{
    QStringList lines = {toQt(block)};
    for (const auto& [id, probability] : candidates)
        lines.append(percentText(probability) + "  " + toQt(vocabulary.titleOf(id)));
    const auto& [best, probability] = candidates.front();
    auto* item = new QTableWidgetItem(toQt(vocabulary.titleOf(best)));
    item->setToolTip(plainToolTip(lines.join('\n')));
    item->setTextAlignment(Qt::AlignCenter);
    if (std::isfinite(probability)) {
        item->setBackground(ColourMap().at(probability));
        item->setForeground(ColourMap().inkAt(probability));
    }
    return item;
}

} // namespace

LensPanel::LensPanel(ModuleSelection& selection, LogitLens& lens, const Commands& commands)
    : m_lens(lens)
    , m_table(new QTableWidget)
    , m_key(plainLabel(tr("What each block would predict at each position, from violet for unsure "
                          "to yellow for certain. A click selects the block.")))
    , m_hint(new NextStep("lensHint", "eyeglasses"))
    , m_type(new QAction(tr("Type a prompt"), this))
{
    m_table->setObjectName("lens");
    m_table->setAccessibleName(tr("Logit lens"));
    m_table->setEditTriggers(QAbstractItemView::NoEditTriggers);
    m_table->setSelectionMode(QAbstractItemView::SingleSelection);
    m_table->setTabKeyNavigation(false);
    m_table->setShowGrid(false);
    m_table->setWordWrap(false);
    m_table->setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
    m_table->horizontalHeader()->setMinimumSectionSize(10 * fontMetrics().averageCharWidth());
    m_table->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    m_table->verticalHeader()->setMinimumSectionSize(fontMetrics().height());
    m_table->verticalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    m_key->setForegroundRole(QPalette::PlaceholderText);
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(m_table, 1);
    layout->addWidget(m_key);
    layout->addWidget(m_hint, 1);

    connect(m_type, &QAction::triggered, this, [&commands] { commands.reveal("prompt"); });
    onRowChosen(*m_table, [this, &selection](int row) {
        if (const auto& result = m_lens.result())
            selection.choose(toQt(result->sides.front().reply.lens.blocks.at(row)));
    });
    // The end of the prompt is what is being typed.
    QScrollBar* bar = m_table->horizontalScrollBar();
    connect(bar, &QScrollBar::rangeChanged, bar, [bar](int, int end) { bar->setValue(end); });
    connect(&lens, &LogitLens::resultChanged, this, &LensPanel::showLens);
    connect(&lens, &LogitLens::changed, this, &LensPanel::showState);
    showLens();
    showState();
}

void LensPanel::showEvent(QShowEvent* /*event*/)
{
    m_lens.setOn(true);
}

void LensPanel::hideEvent(QHideEvent* /*event*/)
{
    m_lens.setOn(false);
}

void LensPanel::showLens()
{
    m_table->clear();
    const auto& result = m_lens.result();
    if (!result)
        return;
    const Lens& lens = result->sides.front().reply.lens;
    const Vocabulary& vocabulary = *result->prompt.vocabulary;
    m_table->setRowCount(int(lens.blocks.size()));
    m_table->setColumnCount(int(lens.positions.size()));
    QStringList tokens;
    for (const int64_t position : lens.positions)
        tokens.append(toQt(vocabulary.titleOf(result->prompt.scored()[position])));
    m_table->setHorizontalHeaderLabels(tokens);
    QStringList blocks;
    for (int row = 0; row < m_table->rowCount(); ++row) {
        blocks.append(toQt(lens.blocks[row]).section('.', -2));
        for (int column = 0; column < m_table->columnCount(); ++column)
            m_table->setItem(row, column,
                             lensCell(lens.cells[row][column], vocabulary, lens.blocks[row]));
    }
    m_table->setVerticalHeaderLabels(blocks);
}

void LensPanel::showState()
{
    const bool isThere = m_lens.result() != nullptr;
    m_table->setVisible(isThere);
    m_key->setVisible(isThere);
    m_hint->setVisible(!isThere);
    if (m_lens.problem())
        m_hint->offer(m_lens.problem()->message);
    else if (m_lens.isRunning())
        m_hint->offer(tr("Running the model…"));
    else
        m_hint->offer(
            tr("The logit lens shows how the answer to a prompt forms from block to block."),
            {m_type});
}

} // namespace moduscope
