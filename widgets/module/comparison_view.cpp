#include "widgets/module/comparison_view.h"

#include "model/document/convert.h"
#include "model/document/workspace.h"
#include "widgets/common/banner.h"
#include "widgets/common/file_dialogs.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/tables.h"
#include "widgets/panels/text_table_model.h"

#include <QComboBox>
#include <QLabel>
#include <QPushButton>
#include <QTableView>
#include <QVBoxLayout>

namespace moduscope {
namespace {

TextTableModel::Row cellsOf(const Comparison::Row& row, double largest)
{
    const auto percent = [](const Movement& movement) {
        return movement.tensors == 0
            ? QString()
            : QString::number(100 * movement.relativeChange(), 'g', 3) + '%';
    };
    const Movement& parameters = row.parameters;
    const bool hasParameters = parameters.tensors > 0;
    return {{toQt(describePath(row.path))},
            {toQt(row.verdict())},
            {hasParameters
                 ? ComparisonView::tr("%L1 of %L2").arg(parameters.moved).arg(parameters.tensors)
                 : QString(),
             true},
            {percent(parameters), true, largest > 0 ? parameters.relativeChange() / largest : 0},
            {hasParameters ? QString::number(parameters.largestChange, 'g', 3) : QString(), true},
            {percent(row.buffers), true}};
}

} // namespace

ComparisonView::ComparisonView(Workspace& workspace, QWidget* parent)
    : QWidget(parent)
    , m_workspace(workspace)
    , m_summary(plainLabel())
    , m_key(new QComboBox)
    , m_warnings(new Banner)
    , m_rows(new TextTableModel({tr("Module"), tr("Verdict"), tr("Tensors moved"),
                                 tr("Change of parameters"), tr("Largest"), tr("Of buffers")},
                                this))
    , m_table(m_rows->createView())
    , m_hint(hintLabel(tr("Choose another checkpoint of this model to see how far each module's "
                          "weights moved, and so what a training run really froze.")))
{
    auto* choose = new QPushButton(tr("Compare with…"));
    choose->setObjectName("compareWith");
    m_summary->setObjectName("comparisonSummary");
    m_table->setObjectName("comparison");
    m_table->setItemDelegate(new BarDelegate(m_table));
    m_key->setObjectName("comparisonKey");
    m_key->setAccessibleName(tr("Network in the other file"));
    m_key->setSizeAdjustPolicy(QComboBox::AdjustToContents);

    auto* top = new QHBoxLayout;
    top->addWidget(m_summary, 1);
    top->addWidget(m_key);
    top->addWidget(choose);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 4, 0, 0);
    layout->addLayout(top);
    layout->addWidget(m_warnings);
    layout->addWidget(m_table, 1);
    layout->addWidget(m_hint, 1);

    Comparer& comparer = workspace.comparer;
    connect(choose, &QPushButton::clicked, this, &ComparisonView::chooseFile);
    connect(&comparer, &Comparer::changed, this, &ComparisonView::refresh);
    connect(m_key, &QComboBox::textActivated, this, [&comparer](const QString& key) {
        comparer.compareWith(fromPath(comparer.result()->other->origin().path), key);
    });
    onRowChosen(*m_table, [this, &comparer](int row) {
        m_workspace.preview.setFocus(toQt(comparer.result()->comparison.rows.at(row).path));
    });
    refresh();
}

void ComparisonView::chooseFile()
{
    askForFile(this, tr("Compare with"), modelFileFilter(),
               [this](const QString& path) { m_workspace.comparer.compareWith(path); });
}

void ComparisonView::refresh()
{
    const auto& result = m_workspace.comparer.result();
    m_table->setVisible(result != nullptr);
    m_hint->setVisible(result == nullptr);
    m_key->clear();
    m_key->hide();
    if (!result) {
        m_summary->clear();
        m_warnings->hide();
        m_rows->setRows({});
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
    std::vector<TextTableModel::Row> rows;
    rows.reserve(comparison.rows.size());
    for (const Comparison::Row& row : comparison.rows)
        rows.push_back(cellsOf(row, largest));
    m_rows->setRows(std::move(rows));
}

} // namespace moduscope
