#pragma once

#include <QWidget>

class QDockWidget;
class QTabBar;

namespace moduscope {

/// A dock's title bar, with a tab for each dock that shares its place. The dock's own tab and the
/// empty part drag it.
class DockTitle : public QWidget {
    Q_OBJECT
public:
    explicit DockTitle(QDockWidget& dock);

    /// They include this title's own.
    void setSiblings(const QList<QDockWidget*>& docks);
    void setFilling(bool fillsWindow);
    QTabBar& tabs() const { return *m_tabs; }

signals:
    void siblingChosen(QDockWidget* dock);
    void fillToggled();

protected:
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    QDockWidget& m_dock;
    QTabBar* m_tabs;
    QAction* m_fill;
    QList<QDockWidget*> m_siblings;
};

} // namespace moduscope
