#include "widgets/panels/modules/module_tree_view.h"

#include "widgets/common/tables.h"
#include "widgets/panels/modules/module_tree_model.h"

#include <QHeaderView>
#include <QMouseEvent>
#include <QPainter>

namespace moduscope {
namespace {

/// Styles pack rows so tightly that the boxes touch.
class RoomyDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override
    {
        return QStyledItemDelegate::sizeHint(option, index) + QSize(6, 4);
    }

protected:
    /// A row without a box leaves room for one, or it would seem to be a level further out.
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override
    {
        QStyledItemDelegate::initStyleOption(option, index);
        if (index.column() == 0
            && !option->features.testFlag(QStyleOptionViewItem::HasCheckIndicator)) {
            option->features |= QStyleOptionViewItem::HasDecoration;
            option->decorationSize = {
                option->widget->style()->pixelMetric(QStyle::PM_IndicatorWidth), 1};
        }
    }
};

} // namespace

ModuleTreeView::ModuleTreeView(QWidget* parent)
    : QTreeView(parent)
{
    setSelectionMode(ExtendedSelection);
    header()->setStretchLastSection(false);
    setItemDelegate(new RoomyDelegate(this));
    setUniformRowHeights(true);
    setAllColumnsShowFocus(true);
    setFrameShape(QFrame::NoFrame);
    setHorizontalScrollMode(ScrollPerPixel);
    setIndentation(fontMetrics().height() * 7 / 8);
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

void ModuleTreeView::fitColumns()
{
    using Model = ModuleTreeModel;
    for (int column = 0; column < Model::ColumnCount; ++column)
        resizeColumnToContents(column);
    // The types, lists of shapes, long names and the dtypes give way, so that one shape stays in
    // view.
    header()->moveSection(header()->visualIndex(Model::DtypeColumn), Model::ColumnCount - 1);
    const int letter = fontMetrics().averageCharWidth();
    const auto shrink = [this](int column, int least) {
        const int excess =
            header()->length() - columnWidth(Model::DtypeColumn) - viewport()->width();
        setColumnWidth(
            column, std::min(columnWidth(column), std::max(least, columnWidth(column) - excess)));
    };
    shrink(Model::TypeColumn, 10 * letter);
    shrink(Model::ShapeColumn, 18 * letter);
    shrink(Model::NameColumn, std::max(20 * letter, viewport()->width() * 2 / 5));
    // A number that the edge cuts off would read as another.
    const int cut = header()->sectionPosition(Model::ParametersColumn)
        + columnWidth(Model::ParametersColumn) - viewport()->width();
    const int types = columnWidth(Model::TypeColumn);
    setColumnWidth(Model::TypeColumn, std::min(types, std::max(5 * letter, types - cut)));
}

void ModuleTreeView::setMarks(std::function<TouchMark(const QModelIndex&)> markOf)
{
    if (!m_markOf && !markOf)
        return;
    m_markOf = std::move(markOf);
    viewport()->update();
    if (!m_markOf)
        return;
    const auto firstMarked = [this](QModelIndex row) {
        while (row.isValid() && !showsMark(row))
            row = indexBelow(row);
        return row;
    };
    if (visualRect(firstMarked(indexAt({0, 0}))).intersects(viewport()->rect()))
        return;
    if (const QModelIndex first = firstMarked(model()->index(0, 0)); first.isValid())
        scrollTo(first, PositionAtCenter);
}

TouchMark ModuleTreeView::markAt(const QModelIndex& index) const
{
    return m_markOf && index.isValid() ? m_markOf(index) : TouchMark::None;
}

bool ModuleTreeView::showsMark(const QModelIndex& index) const
{
    const TouchMark mark = markAt(index);
    return mark == TouchMark::Itself || (mark == TouchMark::Inside && !isExpanded(index));
}

void ModuleTreeView::drawRow(QPainter* painter, const QStyleOptionViewItem& option,
                             const QModelIndex& index) const
{
    QTreeView::drawRow(painter, option, index);
    if (!showsMark(index))
        return;
    const TouchMark mark = markAt(index);
    const QRect row(0, option.rect.top(), viewport()->width(), option.rect.height());
    const QColor accent(0xd0, 0x2f, 0x9a);
    QColor tint = accent;
    tint.setAlpha(mark == TouchMark::Itself ? 60 : 26);
    painter->fillRect(row, tint);
    painter->fillRect(
        QRect(row.topLeft(), QSize(5, row.height())),
        QBrush(accent, mark == TouchMark::Itself ? Qt::SolidPattern : Qt::Dense4Pattern));
}

void ModuleTreeView::dataChanged(const QModelIndex& first, const QModelIndex& last,
                                 const QList<int>& roles)
{
    // QTreeView measures every row of the range to learn what to repaint.
    constexpr int screenful = 200;
    if (last.row() - first.row() > screenful)
        viewport()->update();
    else
        QTreeView::dataChanged(first, last, roles);
}

bool ModuleTreeView::toggle(const QModelIndex& index)
{
    const bool isChecked = index.data(Qt::CheckStateRole).toInt() == Qt::Checked;
    return index.flags().testFlag(Qt::ItemIsUserCheckable)
        && model()->setData(index, isChecked ? Qt::Unchecked : Qt::Checked, Qt::CheckStateRole);
}

bool ModuleTreeView::handleCheckBox(const QMouseEvent& event)
{
    const QModelIndex index = indexAt(event.pos());
    m_hasTakenPress = event.button() == Qt::LeftButton && checkBoxRect(index).contains(event.pos());
    return m_hasTakenPress && toggle(index);
}

void ModuleTreeView::mousePressEvent(QMouseEvent* event)
{
    const QModelIndex row = indexAt(event->pos()).siblingAtColumn(0);
    // A group is nothing to select, so all of its row opens it.
    if (row.data(ModuleTreeModel::IsGroupRole).toBool() && event->button() == Qt::LeftButton) {
        setExpanded(row, !isExpanded(row));
        m_hasTakenPress = true;
    } else if (!handleCheckBox(*event)) {
        QTreeView::mousePressEvent(event);
    }
}

void ModuleTreeView::mouseDoubleClickEvent(QMouseEvent* event)
{
    if (!handleCheckBox(*event))
        QTreeView::mouseDoubleClickEvent(event);
}

void ModuleTreeView::mouseMoveEvent(QMouseEvent* event)
{
    if (!m_hasTakenPress)
        QTreeView::mouseMoveEvent(event);
}

void ModuleTreeView::mouseReleaseEvent(QMouseEvent* event)
{
    if (std::exchange(m_hasTakenPress, false))
        return;
    QTreeView::mouseReleaseEvent(event);
    // A row that was just taken out of the selection must not stay in through an ancestor.
    const QModelIndex clicked = indexAt(event->pos());
    if (!event->modifiers().testFlag(Qt::ControlModifier) || selectionModel()->isSelected(clicked))
        return;
    for (QModelIndex row = clicked.parent(); row.isValid(); row = row.parent())
        selectionModel()->select(row, QItemSelectionModel::Deselect | QItemSelectionModel::Rows);
}

void ModuleTreeView::keyPressEvent(QKeyEvent* event)
{
    const bool isSpace = event->key() == Qt::Key_Space && event->modifiers() == Qt::NoModifier;
    if (!isSpace || !toggle(currentIndex().siblingAtColumn(0)))
        QTreeView::keyPressEvent(event);
}

void ModuleTreeView::resizeEvent(QResizeEvent* event)
{
    QTreeView::resizeEvent(event);
    if (event->size().width() != event->oldSize().width())
        emit widthChanged();
}

} // namespace moduscope
