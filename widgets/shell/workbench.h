#pragma once

#include "widgets/shell/dock.h"
#include "widgets/shell/layouts.h"

#include <QHash>
#include <QMainWindow>
#include <QPointer>
#include <QTimer>

namespace moduscope {

/// A dock for each panel of the registry, in one of the layouts. Each layout keeps the arrangement
/// that the user has given it.
class Workbench : public QMainWindow {
    Q_OBJECT
public:
    Workbench(Workspace& workspace, const Commands& commands);

    const QList<Dock*>& docks() const { return m_docks; }
    Dock& dock(const QString& id) const;
    /// The one that has the keyboard, or else the largest.
    Dock& currentDock() const;

    const Layout& currentLayout() const { return *m_layout; }
    void switchTo(const QString& layoutId);
    void resetLayout();

    /// Brings a panel to the front. One that is not open here is shown in the layout that has it,
    /// if this one does not.
    void reveal(const QString& id);
    /// Puts the prompt in front of the sample for a text model, and the panels of text away for
    /// another.
    void followModel();
    /// Opens it in this layout, where it last was.
    void open(Dock& dock);
    /// Gives a dock, with its tabs, the whole window, or brings the others back.
    void toggleFilling(Dock& dock);
    void focusNextDock(int by);
    /// Gives it to the tree, or else to the largest dock.
    void takeFocus() const;
    /// Disables all panels. The one that had the keyboard gets it back afterwards.
    void setLocked(bool isLocked);

    void restoreArrangements();
    void storeArrangements();

signals:
    void layoutSwitched();

protected:
    void showEvent(QShowEvent* event) override;
    void childEvent(QChildEvent* event) override;

private:
    void arrange();
    void arrangeAfresh();
    void split(const Pane& pane, Qt::Orientation direction);
    void keepArrangement();
    /// Shows the panels that are in front, and lists each dock's siblings in its title.
    void settle();

    QList<Dock*> m_docks;
    const Layout* m_layout = &allLayouts().front();
    /// By layout, as saveState() gives them.
    QHash<QString, QByteArray> m_arrangements;
    bool m_isArranged = false;
    /// The arrangement to go back to, while a dock fills the window.
    QByteArray m_beforeFilling;
    QTimer m_settleSoon;
    QPointer<QWidget> m_focusBeforeLock;
};

} // namespace moduscope
