#pragma once

#include <QAbstractTableModel>
#include <QStringList>

#include <functional>
#include <optional>
#include <vector>

class QTableView;

namespace moduscope {

/// A read-only table that sorts on raw numbers, and makes text only for the cells in view.
/// An *item* is a row's place before sorting.
class SortedTable : public QAbstractTableModel {
    Q_OBJECT
public:
    struct Cell {
        QString text;
        /// What it sorts by, if not its text.
        std::optional<double> key;
        /// Numbers are aligned right.
        bool isNumber = false;
        /// The length of a BarDelegate's bar, from 0 to 1.
        double fraction = 0;

        static Cell count(int64_t value);
        /// With four decimals.
        static Cell ratio(double value);
        static Cell percent(double fraction);
        /// With its sign.
        static Cell change(double value, int decimals);
    };
    using Reader = std::function<Cell(size_t item, int column)>;

    SortedTable(QStringList headers, QObject* parent);

    void setHeader(int column, const QString& text);
    /// The last `footers` items stay at the bottom, in bold. `reader` must own what it reads.
    void setItems(size_t count, Reader reader, size_t footers = 0);
    size_t itemAt(int row) const { return m_order.at(row); }
    int rowOf(size_t item) const;
    /// A view that sorts by a click on a header.
    QTableView* createView(const char* name, const QString& accessibleName);

    int rowCount(const QModelIndex& parent) const override;
    int columnCount(const QModelIndex& parent) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    void sort(int column, Qt::SortOrder order) override;

private:
    void arrange();

    QStringList m_headers;
    Reader m_reader;
    std::vector<size_t> m_order;
    size_t m_footers = 0;
    int m_sortColumn = -1;
    Qt::SortOrder m_sortOrder = Qt::AscendingOrder;
};

} // namespace moduscope
