#include "widgets/tree/module_tree_view.h"

#include <QMouseEvent>
#include <QStyledItemDelegate>

namespace moduscope {
namespace {

/// Styles pack rows so tightly that the boxes touch.
class RoomyDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override
    {
        return QStyledItemDelegate::sizeHint(option, index) + QSize(6, 3);
    }
};

} // namespace

ModuleTreeView::ModuleTreeView(QWidget* parent)
    : QTreeView(parent)
{
    setSelectionMode(ExtendedSelection);
    setItemDelegate(new RoomyDelegate(this));
    setUniformRowHeights(true);
    setAllColumnsShowFocus(true);
    setAlternatingRowColors(true);
    setIndentation(fontMetrics().height());
}

QRect ModuleTreeView::checkBoxRect(const QModelIndex& index) const
{
    if (!index.flags().testFlag(Qt::ItemIsUserCheckable))
        return {};
    QStyleOptionViewItem option;
    initViewItemOption(&option);
    option.rect = visualRect(index);
    option.features |= QStyleOptionViewItem::HasCheckIndicator;
    return style()->subElementRect(QStyle::SE_ItemViewItemCheckIndicator, &option, this);
}

bool ModuleTreeView::toggle(const QModelIndex& index)
{
    const bool isChecked = index.data(Qt::CheckStateRole).toInt() == Qt::Checked;
    return model()->setData(index, isChecked ? Qt::Unchecked : Qt::Checked, Qt::CheckStateRole);
}

bool ModuleTreeView::handleCheckBox(const QMouseEvent& event)
{
    const QModelIndex index = indexAt(event.pos());
    m_pressedCheckBox =
        event.button() == Qt::LeftButton && checkBoxRect(index).contains(event.pos());
    return m_pressedCheckBox && toggle(index);
}

void ModuleTreeView::mousePressEvent(QMouseEvent* event)
{
    if (!handleCheckBox(*event))
        QTreeView::mousePressEvent(event);
}

void ModuleTreeView::mouseDoubleClickEvent(QMouseEvent* event)
{
    if (!handleCheckBox(*event))
        QTreeView::mouseDoubleClickEvent(event);
}

void ModuleTreeView::mouseMoveEvent(QMouseEvent* event)
{
    if (!m_pressedCheckBox)
        QTreeView::mouseMoveEvent(event);
}

void ModuleTreeView::mouseReleaseEvent(QMouseEvent* event)
{
    if (!std::exchange(m_pressedCheckBox, false))
        QTreeView::mouseReleaseEvent(event);
}

void ModuleTreeView::keyPressEvent(QKeyEvent* event)
{
    const bool isSpace = event->key() == Qt::Key_Space && event->modifiers() == Qt::NoModifier;
    if (!isSpace || !toggle(currentIndex().siblingAtColumn(0)))
        QTreeView::keyPressEvent(event);
}

} // namespace moduscope
