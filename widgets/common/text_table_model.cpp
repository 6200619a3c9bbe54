#include "widgets/common/text_table_model.h"

#include "widgets/common/plain_text.h"
#include "widgets/common/tables.h"

namespace moduscope {

TextTableModel::TextTableModel(QStringList headers, QObject* parent)
    : QAbstractTableModel(parent)
    , m_headers(std::move(headers))
{
}

void TextTableModel::setRows(std::vector<Row> rows)
{
    // With as many rows as before, the view keeps its place.
    if (rows.size() == m_rows.size() && !rows.empty()) {
        m_rows = std::move(rows);
        emit dataChanged(index(0, 0), index(rowCount({}) - 1, columnCount({}) - 1));
        return;
    }
    beginResetModel();
    m_rows = std::move(rows);
    endResetModel();
}

QTableView* TextTableModel::createView()
{
    return createTable(*this);
}

void TextTableModel::setHeader(int column, const QString& text)
{
    m_headers[column] = text;
    emit headerDataChanged(Qt::Horizontal, column, column);
}

int TextTableModel::rowCount(const QModelIndex& parent) const
{
    return parent.isValid() ? 0 : int(m_rows.size());
}

int TextTableModel::columnCount(const QModelIndex& parent) const
{
    return parent.isValid() ? 0 : int(m_headers.size());
}

QVariant TextTableModel::data(const QModelIndex& index, int role) const
{
    if (!index.isValid())
        return {};
    const Cell& cell = m_rows[index.row()].at(index.column());
    if (role == Qt::DisplayRole)
        return cell.text;
    if (role == Qt::ToolTipRole && !cell.isNumber && !cell.text.isEmpty())
        return plainToolTip(cell.text);
    if (role == BarDelegate::FractionRole)
        return cell.fraction;
    if (role == Qt::TextAlignmentRole)
        return (Qt::AlignVCenter | (cell.isNumber ? Qt::AlignRight : Qt::AlignLeft)).toInt();
    return {};
}

QVariant TextTableModel::headerData(int section, Qt::Orientation orientation, int role) const
{
    return orientation == Qt::Horizontal && role == Qt::DisplayRole ? m_headers.value(section)
                                                                    : QVariant();
}

} // namespace moduscope
