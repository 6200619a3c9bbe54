#include "widgets/common/focus.h"

#include <QWidget>

#include <algorithm>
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

bool focusFirstIn(QWidget& widget)
{
    const auto isReached = [](const QWidget* control) {
        return control != nullptr && control->isVisible() && control->isEnabled()
            && (control->focusPolicy() & Qt::TabFocus) != 0;
    };
    QWidget* preferred = widget.focusProxy();
    while (preferred != nullptr && preferred->focusProxy() != nullptr)
        preferred = preferred->focusProxy();
    const QWidgetList candidates = QWidgetList{preferred} + widget.findChildren<QWidget*>();
    const auto first = std::ranges::find_if(candidates, isReached);
    if (first != candidates.end())
        (*first)->setFocus(Qt::OtherFocusReason);
    return first != candidates.end();
}

} // namespace moduscope
