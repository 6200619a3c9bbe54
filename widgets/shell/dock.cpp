#include "widgets/shell/dock.h"

#include "widgets/common/focus.h"

#include <QApplication>
#include <QScrollArea>

namespace moduscope {

Dock::Dock(const PanelType& type, Workspace& workspace, const Commands& commands, QWidget* parent)
    : QDockWidget(type.title, parent)
    , m_type(type)
    , m_gate(new Gate(type, workspace, commands))
{
    setObjectName(type.id + "Dock");
    m_title = new DockTitle(*this);
    setTitleBarWidget(m_title);

    auto* room = new QScrollArea;
    room->setFrameShape(QFrame::NoFrame);
    room->setWidgetResizable(true);
    room->setFocusPolicy(Qt::NoFocus);
    room->setBackgroundRole(QPalette::Base);
    room->setWidget(m_gate);
    m_gate->setBackgroundRole(QPalette::Base);
    m_gate->hide();
    setWidget(room);
    connect(this, &QDockWidget::topLevelChanged, room, [room](bool isFloating) {
        room->setFrameShape(isFloating ? QFrame::StyledPanel : QFrame::NoFrame);
    });
    hide();
}

bool Dock::isInFront() const
{
    // Qt does not hide the docks behind a tab. It moves them out of the window.
    return !isHidden() && (isFloating() || geometry().right() >= 0);
}

void Dock::takeFocus()
{
    // From one of the window's floating docks to another, but never away from a dialog.
    if (const QWidget* active = QApplication::activeWindow(); active != nullptr
        && active != window()
        && (active->isAncestorOf(parentWidget()) || active->parentWidget() == parentWidget()))
        activateWindow();
    m_gate->setVisible(isInFront());
    QWidget* panel = m_gate->panel();
    if (!focusFirstIn(panel != nullptr && panel->isVisible() ? *panel : *m_gate))
        m_gate->setFocus();
}

} // namespace moduscope
