#include "widgets/common/prediction_table.h"

#include "widgets/common/tables.h"
#include "widgets/common/text_table_model.h"

#include <QHeaderView>

namespace moduscope {

PredictionTable::PredictionTable(const char* name, const QStringList& headers)
    : m_rows(new TextTableModel({headers.value(0), {}, headers.value(1), {}}, this))
{
    setObjectName(name);
    setAccessibleName(tr("Top predictions"));
    setModel(m_rows);
    styleTable(*this);
    horizontalHeader()->setVisible(!headers.isEmpty());
    horizontalHeader()->setSectionResizeMode(2, QHeaderView::Stretch);
    verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 3);
    setFrameShape(QFrame::NoFrame);
    setAlternatingRowColors(false);
    setTextElideMode(Qt::ElideRight);
    setItemDelegate(new BarDelegate(this));
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
}

void PredictionTable::setLists(const std::vector<std::vector<Entry>>& lists)
{
    std::vector<TextTableModel::Row> rows;
    for (size_t side = 0; side < lists.size(); ++side) {
        rows.resize(std::max(rows.size(), lists[side].size()), TextTableModel::Row(4));
        for (size_t rank = 0; rank < lists[side].size(); ++rank) {
            const auto& [title, probability] = lists[side][rank];
            rows[rank][2 * side] = {.text = title, .fraction = probability};
            rows[rank][2 * side + 1] = {.text = tr("%L1%").arg(100 * probability, 0, 'f', 1),
                                        .isNumber = true};
        }
    }
    setVisible(!rows.empty());
    setFixedHeight(
        int(rows.size()) * verticalHeader()->defaultSectionSize()
        + (horizontalHeader()->isHidden() ? 0 : horizontalHeader()->sizeHint().height()));
    m_rows->setRows(std::move(rows));
    for (const int column : {2, 3})
        setColumnHidden(column, lists.size() < 2);
}

void PredictionTable::setHeader(const QString& first)
{
    m_rows->setHeader(0, first);
}

} // namespace moduscope
