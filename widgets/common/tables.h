#pragma once

#include <QStyledItemDelegate>

#include <functional>

class QTableView;

namespace moduscope {

/// Whole rows in the style that all panels use. The first column takes the spare width.
void styleTable(QTableView& view);
/// A new view in that style.
QTableView* createTable(QAbstractItemModel& model);

/// Calls `chosen` for a row that is clicked or reached by the keyboard.
void onRowChosen(QTableView& view, const std::function<void(int row)>& chosen);

/// Calls `entered` when Enter is pressed in a view. Its activated() would not do, as some desktops
/// send that for a single click.
void onEnter(QWidget& view, const std::function<void()>& entered);

/// Draws a bar over the cells that have a share, from 0 to 1, under FractionRole.
class BarDelegate : public QStyledItemDelegate {
    Q_OBJECT

public:
    static constexpr int FractionRole = Qt::UserRole;

    using QStyledItemDelegate::QStyledItemDelegate;
    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override;
};

} // namespace moduscope
