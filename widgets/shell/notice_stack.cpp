#include "widgets/shell/notice_stack.h"
#include "widgets/common/focus.h"

#include <QEvent>
#include <QVBoxLayout>
#include <utility>

namespace moduscope {

NoticeStack::NoticeStack(const QWidgetList& notices, QWidget& over)
    : QWidget(&over)
{
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSizeConstraint(QLayout::SetNoConstraint);
    for (QWidget* notice : notices)
        layout->addWidget(notice);
    over.installEventFilter(this);
}

bool NoticeStack::takeFocusOnce()
{
    return !std::exchange(m_isSeen, true) && focusFirstIn(*this);
}

bool NoticeStack::event(QEvent* event)
{
    if (event->type() == QEvent::LayoutRequest) {
        m_isSeen = false;
        place();
    }
    return QWidget::event(event);
}

bool NoticeStack::eventFilter(QObject* /*watched*/, QEvent* event)
{
    if (event->type() == QEvent::Resize)
        place();
    return false;
}

void NoticeStack::place()
{
    const int line = fontMetrics().height();
    const QRect room = parentWidget()->rect().adjusted(line, line, -line, -line / 2);
    const int width = std::min(36 * line, room.width());
    const int height =
        layout()->isEmpty() ? 0 : std::min(layout()->totalHeightForWidth(width), room.height());
    setGeometry(room.right() + 1 - width, room.bottom() + 1 - height, width, height);
    raise();
}

} // namespace moduscope
