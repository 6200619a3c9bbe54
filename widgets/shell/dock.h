#pragma once

#include "widgets/shell/dock_title.h"
#include "widgets/shell/gate.h"

#include <QDockWidget>

namespace moduscope {

/// A panel's place in the window. What does not fit scrolls, so no panel moves its neighbours.
class Dock : public QDockWidget {
    Q_OBJECT
public:
    Dock(const PanelType& type, Workspace& workspace, const Commands& commands, QWidget* parent);

    const PanelType& type() const { return m_type; }
    Gate& gate() const { return *m_gate; }
    DockTitle& title() const { return *m_title; }
    /// Whether it is open, and behind no other tab.
    bool isInFront() const;
    void takeFocus();

private:
    const PanelType& m_type;
    Gate* m_gate;
    DockTitle* m_title = nullptr;
};

} // namespace moduscope
