#include "widgets/common/next_step.h"

#include "model/document/window_words.h"
#include "widgets/common/fields.h"
#include "widgets/common/icons.h"
#include "widgets/common/plain_text.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>
#include <QResizeEvent>
#include <memory>
#include <utility>

namespace moduscope {

NextStep::NextStep(const QString& name, const QString& iconName)
    : m_icon(new IconView(2 * fontMetrics().height(), icon(iconName, QPalette::Dark)))
    , m_text(hintLabel())
    , m_buttons(new QHBoxLayout)
{
    m_text->setObjectName(name);
    m_text->setMargin(0);
    auto* centred = new QHBoxLayout;
    centred->addStretch();
    centred->addLayout(m_buttons);
    centred->addStretch();

    auto* layout = new QVBoxLayout(this);
    layout->setSpacing(fontMetrics().height() * 2 / 3);
    layout->addStretch(4);
    layout->addWidget(m_icon, 0, Qt::AlignHCenter);
    layout->addWidget(m_text);
    layout->addLayout(centred);
    layout->addStretch(5);
    // What is in it adapts to the room, and must not ask for more.
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
}

void NextStep::offer(const QString& text, const QList<QAction*>& actions)
{
    m_text->setText(inWindowWords(text));
    if (std::exchange(m_offered, actions) == actions)
        return;
    // Its gate has it while there is no button.
    const bool hadFocus = isVisible()
        && (isAncestorOf(window()->focusWidget()) || parentWidget() == window()->focusWidget());
    if (hadFocus)
        setFocus();
    while (const std::unique_ptr<QLayoutItem> item{m_buttons->takeAt(0)}) {
        item->widget()->hide();
        item->widget()->deleteLater(); // a click on it may have led here
    }
    for (QAction* action : actions) {
        QPushButton* button = buttonFor(*action);
        button->setProperty("primary", action == actions.front());
        m_buttons->addWidget(button);
        button->show();
        if (hadFocus && action == actions.front())
            button->setFocus();
    }
}

void NextStep::resizeEvent(QResizeEvent* event)
{
    const int line = fontMetrics().height();
    const QSize room = event->size();
    m_icon->setVisible(room.height() > 13 * line);
    m_buttons->setDirection(room.width() > 30 * line ? QBoxLayout::LeftToRight
                                                     : QBoxLayout::TopToBottom);
    // Longer lines are hard to read.
    const int margin = std::max(0, (room.width() - 36 * line) / 2);
    m_text->setContentsMargins(margin, 0, margin, 0);
}

} // namespace moduscope
