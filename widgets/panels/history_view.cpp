#include "widgets/panels/history_view.h"

#include <QStyledItemDelegate>
#include <QUndoStack>

namespace moduscope {
namespace {

class StepDelegate : public QStyledItemDelegate {
public:
    StepDelegate(const QUndoStack& stack, QObject* parent)
        : QStyledItemDelegate(parent)
        , m_stack(stack)
    {
    }

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override
    {
        QStyledItemDelegate::initStyleOption(option, index);
        if (index.row() > 0)
            option->text = QString("%1  %2").arg(QString::number(index.row()), option->text);
        if (index.row() > m_stack.index()) {
            option->text += HistoryView::tr(" (undone)");
            option->palette.setBrush(QPalette::Text, option->palette.placeholderText());
        }
    }

private:
    const QUndoStack& m_stack;
};

} // namespace

HistoryView::HistoryView(QUndoStack& stack, QWidget* parent)
    : QUndoView(&stack, parent)
{
    setAccessibleName(tr("History"));
    setEmptyLabel(tr("History: the model as opened"));
    setToolTip(tr("Click a step to go back to it."));
    setItemDelegate(new StepDelegate(stack, this));
    // A step's options come after its selector, which can be very long.
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setTextElideMode(Qt::ElideMiddle);
}

} // namespace moduscope
