#include "widgets/common/sorted_table.h"

#include "model/document/convert.h"
#include "model/document/fixed_text.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/tables.h"

#include <QHeaderView>
#include <QTableView>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace moduscope {

SortedTable::Cell SortedTable::Cell::count(int64_t value)
{
    return {toQt(groupedDigits(value)), double(value), true};
}

SortedTable::Cell SortedTable::Cell::ratio(double value)
{
    return {fixedText(value, 4), value, true};
}

SortedTable::Cell SortedTable::Cell::percent(double fraction)
{
    return {percentText(fraction), fraction, true};
}

SortedTable::Cell SortedTable::Cell::change(double value, int decimals)
{
    const QString size = fixedText(std::abs(value), decimals);
    return {value == 0 ? "0" : (value < 0 ? "−" : "+") + size, value, true};
}

SortedTable::SortedTable(QStringList headers, QObject* parent)
    : QAbstractTableModel(parent)
    , m_headers(std::move(headers))
{
}

void SortedTable::setItems(size_t count, Reader reader, size_t footers)
{
    beginResetModel();
    m_reader = std::move(reader);
    m_footers = footers;
    m_order.resize(count);
    arrange();
    endResetModel();
}

int SortedTable::rowOf(size_t item) const
{
    return int(std::ranges::find(m_order, item) - m_order.begin());
}

QTableView* SortedTable::createView(const char* name, const QString& accessibleName)
{
    QTableView* view = createTable(*this);
    view->setObjectName(name);
    view->setAccessibleName(accessibleName);
    view->setTextElideMode(Qt::ElideRight);
    view->setSelectionMode(QAbstractItemView::SingleSelection);
    view->horizontalHeader()->setSortIndicator(m_sortColumn, m_sortOrder);
    view->horizontalHeader()->setSortIndicatorClearable(true);
    view->setSortingEnabled(true);
    // While it is shown, every column leaves room for it.
    const auto showIndicator = [header = view->horizontalHeader()](int column) {
        header->setSortIndicatorShown(column >= 0);
    };
    connect(view->horizontalHeader(), &QHeaderView::sortIndicatorChanged, view, showIndicator);
    showIndicator(m_sortColumn);
    return view;
}

void SortedTable::arrange()
{
    std::iota(m_order.begin(), m_order.end(), 0);
    if (m_sortColumn < 0)
        return;
    std::vector<std::pair<double, std::string>> keys;
    for (size_t item = 0; item + m_footers < m_order.size(); ++item) {
        const Cell cell = m_reader(item, m_sortColumn);
        keys.emplace_back(cell.key.value_or(-HUGE_VAL),
                          cell.key ? std::string() : cell.text.toLower().toStdString());
    }
    std::stable_sort(m_order.begin(), m_order.begin() + std::ssize(keys),
                     [&](size_t left, size_t right) {
                         if (m_sortOrder == Qt::DescendingOrder)
                             std::swap(left, right);
                         if (keys[left].first != keys[right].first)
                             return keys[left].first < keys[right].first;
                         return naturallyBefore(keys[left].second, keys[right].second);
                     });
}

void SortedTable::sort(int column, Qt::SortOrder order)
{
    emit layoutAboutToBeChanged({}, VerticalSortHint);
    const std::vector<size_t> before = m_order;
    const QModelIndexList held = persistentIndexList();
    m_sortColumn = column;
    m_sortOrder = order;
    arrange();
    QModelIndexList moved;
    for (const QModelIndex& old : held)
        moved.append(index(rowOf(before[old.row()]), old.column()));
    changePersistentIndexList(held, moved);
    emit layoutChanged({}, VerticalSortHint);
}

void SortedTable::setHeader(int column, const QString& text)
{
    m_headers[column] = text;
    emit headerDataChanged(Qt::Horizontal, column, column);
}

int SortedTable::rowCount(const QModelIndex& parent) const
{
    return parent.isValid() ? 0 : int(m_order.size());
}

int SortedTable::columnCount(const QModelIndex& parent) const
{
    return parent.isValid() ? 0 : int(m_headers.size());
}

QVariant SortedTable::data(const QModelIndex& index, int role) const
{
    if (!index.isValid())
        return {};
    const auto cell = [&] { return m_reader(itemAt(index.row()), index.column()); };
    if (role == Qt::DisplayRole)
        return cell().text;
    if (role == BarDelegate::FractionRole)
        return cell().fraction;
    if (role == Qt::ToolTipRole && !cell().isNumber && !cell().text.isEmpty())
        return plainToolTip(cell().text);
    if (role == Qt::TextAlignmentRole)
        return (Qt::AlignVCenter | (cell().isNumber ? Qt::AlignRight : Qt::AlignLeft)).toInt();
    if (role == Qt::FontRole && size_t(index.row()) + m_footers >= m_order.size()) {
        QFont bold;
        bold.setBold(true);
        return bold;
    }
    return {};
}

QVariant SortedTable::headerData(int section, Qt::Orientation orientation, int role) const
{
    if (orientation != Qt::Horizontal)
        return {};
    if (role == Qt::TextAlignmentRole)
        return data(index(0, section), role);
    return role == Qt::DisplayRole ? m_headers.value(section) : QVariant();
}

} // namespace moduscope
