#pragma once

#include <QAbstractTableModel>

class QTableView;

namespace moduscope {

/// A finished, read-only table.
class TextTableModel : public QAbstractTableModel {
    Q_OBJECT
public:
    struct Cell {
        QString text;
        /// Numbers are aligned right.
        bool isNumber = false;
        /// The length of a BarDelegate's bar, from 0 to 1.
        double fraction = 0;
    };
    using Row = std::vector<Cell>;

    TextTableModel(QStringList headers, QObject* parent);

    void setHeader(int column, const QString& text);
    void setRows(std::vector<Row> rows);
    /// A view of this model, in the style that all panels use.
    QTableView* createView();

    int rowCount(const QModelIndex& parent) const override;
    int columnCount(const QModelIndex& parent) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    QStringList m_headers;
    std::vector<Row> m_rows;
};

} // namespace moduscope
