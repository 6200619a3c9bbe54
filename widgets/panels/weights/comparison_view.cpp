#include "widgets/panels/weights/comparison_view.h"

#include "model/document/comparer.h"
#include "model/document/convert.h"
#include "model/document/document.h"
#include "model/document/module_selection.h"
#include "widgets/common/banner.h"
#include "widgets/common/commands.h"
#include "widgets/common/fields.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/sorted_table.h"
#include "widgets/common/tables.h"

#include <QAction>
#include <QComboBox>
#include <QLabel>
#include <QPushButton>
#include <QTableView>
#include <QVBoxLayout>

namespace moduscope {
namespace {

using Cell = SortedTable::Cell;

enum Column { Path, Verdict, Moved, Change, Largest, Buffers };

Cell changeOf(const Movement& movement, double largest)
{
    if (movement.tensors == 0)
        return {};
    const double change = movement.relativeChange();
    return {QString::number(100 * change, 'g', 3) + '%', change, true,
            largest > 0 ? change / largest : 0};
}

/// `largest` is the change that fills a bar.
Cell cellOf(const Comparison::Row& row, Column column, double largest)
{
    const Movement& parameters = row.parameters;
    if ((column == Moved || column == Largest) && parameters.tensors == 0)
        return {};
    switch (column) {
    case Path:
        return {toQt(describePath(row.path))};
    case Verdict:
        return {toQt(row.verdict())};
    case Moved:
        return {ComparisonView::tr("%L1 of %L2").arg(parameters.moved).arg(parameters.tensors),
                double(parameters.moved), true};
    case Change:
        return changeOf(parameters, largest);
    case Largest:
        return {QString::number(parameters.largestChange, 'g', 3), parameters.largestChange, true};
    case Buffers:
        return changeOf(row.buffers, 0);
    }
    return {};
}

} // namespace

ComparisonView::ComparisonView(Document& document, ModuleSelection& selection, Comparer& comparer,
                               const Commands& commands)
    : m_document(document)
    , m_selection(selection)
    , m_comparer(comparer)
    , m_summary(plainLabel())
    , m_key(new QComboBox)
    , m_warnings(new Banner)
    , m_rows(new SortedTable({tr("Module"), tr("Verdict"), tr("Tensors moved"),
                              tr("Change of parameters"), tr("Largest"), tr("Of buffers")},
                             this))
    , m_table(m_rows->createView("comparison", tr("Change of each module")))
    , m_hint(hintLabel(tr("Choose another checkpoint of this model to see how far each module's "
                          "weights moved, and so what a training run really froze.")))
{
    QPushButton* choose = newButton("compareWith", tr("Compare with…"));
    QPushButton* own = newButton("compareWithOwn", tr("With its own file"),
                                 tr("See how far the edits have moved the weights"));
    m_summary->setObjectName("comparisonSummary");
    m_table->setTextElideMode(Qt::ElideMiddle);
    m_table->setItemDelegate(new BarDelegate(m_table));
    m_key->setObjectName("comparisonKey");
    m_key->setAccessibleName(tr("Network in the other file"));
    m_key->setSizeAdjustPolicy(QComboBox::AdjustToContents);

    auto* top = new QHBoxLayout;
    top->addWidget(m_summary, 1);
    top->addWidget(m_key);
    top->addWidget(own);
    top->addWidget(choose);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 4, 0, 0);
    layout->addLayout(top);
    layout->addWidget(m_warnings);
    layout->addWidget(m_table, 1);
    layout->addWidget(m_hint, 1);

    connect(choose, &QPushButton::clicked, commands.compareWeights, &QAction::trigger);
    connect(own, &QPushButton::clicked, this, [this, &comparer] {
        const Origin& origin = m_document.network()->origin();
        comparer.compareWith(fromPath(origin.path), toQt(origin.key));
    });
    connect(&comparer, &Comparer::resultChanged, this, &ComparisonView::refresh);
    connect(m_key, &QComboBox::textActivated, this, [&comparer](const QString& key) {
        comparer.compareWith(fromPath(comparer.result()->other->origin().path), key);
    });
    onRowChosen(*m_table, [this, &comparer](int row) {
        m_selection.choose(toQt(comparer.result()->comparison.rows.at(m_rows->itemAt(row)).path));
    });
    refresh();
}

void ComparisonView::refresh()
{
    const auto& result = m_comparer.result();
    m_table->setVisible(result != nullptr);
    m_hint->setVisible(result == nullptr);
    m_key->clear();
    m_key->hide();
    if (!result) {
        m_summary->clear();
        m_warnings->hide();
        m_rows->setItems(0, {});
        return;
    }

    const Comparison& comparison = result->comparison;
    const Origin& other = result->other->origin();
    m_summary->setText(
        tr("Against %1: %2").arg(toQt(other.fileName()), toQt(comparison.summary())));
    m_warnings->showWarnings(toQt(comparison.warnings));
    m_key->addItems(toQt(other.networkKeys()));
    m_key->setVisible(m_key->count() > 1);

    double largest = 0;
    for (const Comparison::Row& row : comparison.rows)
        largest = std::max(largest, row.parameters.relativeChange());
    m_rows->setItems(comparison.rows.size(), [result, largest](size_t item, int column) {
        return cellOf(result->comparison.rows[item], Column(column), largest);
    });
}

} // namespace moduscope
