#include "widgets/common/tables.h"

#include <QHeaderView>
#include <QPainter>
#include <QShortcut>
#include <QTableView>

namespace moduscope {

void styleTable(QTableView& view)
{
    view.setShowGrid(false);
    view.setWordWrap(false);
    view.setAlternatingRowColors(true);
    view.setTabKeyNavigation(false);
    view.setTextElideMode(Qt::ElideMiddle);
    view.setSelectionBehavior(QAbstractItemView::SelectRows);
    view.verticalHeader()->hide();
    view.verticalHeader()->setMinimumSectionSize(0);
    view.verticalHeader()->setDefaultSectionSize(view.fontMetrics().height() + 6);
    view.horizontalHeader()->setHighlightSections(false);
    view.horizontalHeader()->setDefaultAlignment(Qt::AlignLeft | Qt::AlignVCenter);
    view.setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
    view.horizontalHeader()->setResizeContentsPrecision(50);
    view.horizontalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);
    view.horizontalHeader()->setSectionResizeMode(0, QHeaderView::Stretch);
}

QTableView* createTable(QAbstractItemModel& model)
{
    auto* view = new QTableView;
    view->setModel(&model);
    styleTable(*view);
    return view;
}

void onRowChosen(QTableView& view, const std::function<void(int row)>& chosen)
{
    view.setSelectionMode(QAbstractItemView::SingleSelection);
    // Not the current row: a view makes its first row current as soon as it gets the focus.
    QObject::connect(view.selectionModel(), &QItemSelectionModel::selectionChanged, &view,
                     [chosen](const QItemSelection& selected) {
                         if (!selected.isEmpty())
                             chosen(selected.front().top());
                     });
    QObject::connect(&view, &QTableView::clicked, &view,
                     [chosen](const QModelIndex& index) { chosen(index.row()); });
}

void onEnter(QWidget& view, const std::function<void()>& entered)
{
    auto* enter = new QShortcut(&view);
    enter->setKeys({Qt::Key_Return, Qt::Key_Enter});
    enter->setContext(Qt::WidgetShortcut);
    QObject::connect(enter, &QShortcut::activated, &view, entered);
}

void BarDelegate::paint(QPainter* painter, const QStyleOptionViewItem& option,
                        const QModelIndex& index) const
{
    QStyledItemDelegate::paint(painter, option, index);
    if (const double fraction = index.data(FractionRole).toDouble(); fraction > 0) {
        QRect bar = option.rect.adjusted(2, 3, -2, -3);
        bar.setWidth(std::max(1, int(bar.width() * std::min(fraction, 1.0))));
        painter->fillRect(bar, QColor(0x21, 0x91, 0x8c, 90));
    }
}

} // namespace moduscope
