#include "widgets/common/steady_box.h"

#include <QEvent>

namespace moduscope {

SteadyBox::SteadyBox(QWidget* content, QWidget* parent)
    : QWidget(parent)
    , m_content(content)
{
    content->setParent(this);
}

bool SteadyBox::event(QEvent* event)
{
    const QEvent::Type type = event->type();
    if (type == QEvent::Resize || type == QEvent::LayoutRequest || type == QEvent::Show) {
        setFixedHeight(std::max(0, m_content->heightForWidth(width())));
        m_content->resize(size());
    }
    return QWidget::event(event);
}

} // namespace moduscope
