#include "widgets/common/focus.h"

#include <QWidget>

#include <utility>

namespace moduscope {

void setEnabledGently(QWidget& control, bool isEnabled)
{
    if (!isEnabled && control.window()->focusWidget() == &control)
        control.parentWidget()->setFocus();
    control.setEnabled(isEnabled);
}

void insertIntoTabOrder(QWidget& before, const QWidget& late)
{
    QWidgetList controls;
    for (QWidget* next = late.nextInFocusChain(); next != &late; next = next->nextInFocusChain()) {
        if (late.isAncestorOf(next) && next->focusPolicy() != Qt::NoFocus
            && next->focusProxy() == nullptr)
            controls.append(next);
    }
    QWidget* previous = &before;
    for (QWidget* control : controls)
        QWidget::setTabOrder(std::exchange(previous, control), control);
}

} // namespace moduscope
