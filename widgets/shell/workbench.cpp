#include "widgets/shell/workbench.h"

#include "widgets/common/settings.h"

#include <QApplication>
#include <QChildEvent>
#include <QLayout>
#include <QPointer>
#include <QTabBar>

#include <algorithm>
#include <utility>

namespace moduscope {

namespace {

QStringList panelsIn(const Pane& pane)
{
    QStringList ids = pane.panels;
    for (const Pane& inner : pane.panes)
        ids += panelsIn(inner);
    return ids;
}

Qt::Orientation across(Qt::Orientation direction)
{
    return direction == Qt::Horizontal ? Qt::Vertical : Qt::Horizontal;
}

/// Calls `visit` with each pane of tabs and its size.
void forEachPlace(const Pane& pane, QSizeF size, Qt::Orientation direction,
                  const std::function<void(const Pane&, QSizeF)>& visit)
{
    if (pane.panes.empty())
        visit(pane, size);
    for (const Pane& inner : pane.panes) {
        QSizeF part = size;
        (direction == Qt::Horizontal ? part.rwidth() : part.rheight()) *= inner.share;
        forEachPlace(inner, part, across(direction), visit);
    }
}

} // namespace

Workbench::Workbench(Workspace& workspace, const Commands& commands)
{
    setWindowFlags(Qt::Widget);
    setDockOptions(AllowNestedDocks | AllowTabbedDocks);
    setContextMenuPolicy(Qt::NoContextMenu);
    m_settleSoon.setSingleShot(true);
    connect(&m_settleSoon, &QTimer::timeout, this, &Workbench::settle);

    for (const PanelType& type : allPanels()) {
        auto* dock = new Dock(type, workspace, commands, this);
        m_docks.append(dock);
        const auto settleSoon = [this] { m_settleSoon.start(); };
        connect(dock, &QDockWidget::visibilityChanged, this, settleSoon);
        connect(dock, &QDockWidget::dockLocationChanged, this, settleSoon);
        connect(dock, &QDockWidget::topLevelChanged, this, settleSoon);
        connect(&dock->title(), &DockTitle::fillToggled, this,
                [this, dock] { toggleFilling(*dock); });
        connect(&dock->title(), &DockTitle::siblingChosen, this,
                [this, dock](QDockWidget* sibling) {
                    const bool isByKeys = dock->title().tabs().hasFocus();
                    auto& chosen = *static_cast<Dock*>(sibling);
                    open(chosen);
                    if (isByKeys)
                        chosen.title().tabs().setFocus(Qt::TabFocusReason);
                    else
                        chosen.takeFocus();
                });
    }
}

Dock& Workbench::dock(const QString& id) const
{
    return **std::ranges::find(m_docks, id, [](const Dock* dock) { return dock->type().id; });
}

Dock& Workbench::currentDock() const
{
    return **std::ranges::max_element(m_docks, {}, [](const Dock* dock) {
        return std::tuple(dock->isInFront(), dock->isAncestorOf(QApplication::focusWidget()),
                          dock->width() * dock->height());
    });
}

void Workbench::switchTo(const QString& layoutId)
{
    const Layout* wanted = &*std::ranges::find(allLayouts(), layoutId, &Layout::id);
    if (wanted == m_layout)
        return;
    keepArrangement();
    m_layout = wanted;
    if (m_isArranged)
        arrange();
    emit layoutSwitched();
}

void Workbench::resetLayout()
{
    m_arrangements.remove(m_layout->id);
    if (m_isArranged)
        arrange();
}

void Workbench::reveal(const QString& id)
{
    const auto has = [&id](const Layout& layout) {
        return panelsIn(layout.arrangement).contains(id);
    };
    if (!m_beforeFilling.isEmpty() && dock(id).isHidden())
        toggleFilling(currentDock());
    if (const auto home = std::ranges::find_if(allLayouts(), has);
        dock(id).isHidden() && !has(*m_layout) && home != allLayouts().end())
        switchTo(home->id);
    open(dock(id));
}

void Workbench::followModel()
{
    Dock& prompt = dock("prompt");
    const bool isText = prompt.gate().suitsModel();
    if (isText && dock("sample").isInFront() && !prompt.isHidden())
        open(prompt);
    for (const auto& [ofText, other] : {std::pair("prompt", "sample"), {"lens", "activations"}}) {
        if (!isText && dock(ofText).isInFront() && !dock(other).isHidden())
            open(dock(other));
    }
    m_settleSoon.start();
}

void Workbench::open(Dock& dock)
{
    if (!m_isArranged)
        return;
    if (!m_beforeFilling.isEmpty() && dock.isHidden())
        toggleFilling(currentDock());
    dock.show();
    layout()->activate();
    dock.raise();
    settle();
    dock.gate().show();
}

void Workbench::toggleFilling(Dock& dock)
{
    if (!m_beforeFilling.isEmpty()) {
        restoreState(std::exchange(m_beforeFilling, {}));
    } else if (!dock.isFloating()) {
        m_beforeFilling = saveState();
        const QList<QDockWidget*> siblings = tabifiedDockWidgets(&dock);
        for (Dock* other : m_docks) {
            if (other != &dock && !other->isFloating() && !siblings.contains(other))
                other->hide();
        }
    }
    open(dock);
    dock.takeFocus();
}

void Workbench::focusNextDock(int by)
{
    QList<Dock*> shown = m_docks;
    shown.removeIf([](const Dock* dock) { return !dock->isInFront(); });
    std::ranges::sort(shown, {}, [](const Dock* dock) {
        return std::tuple(dock->isFloating(), dock->x(), dock->y());
    });
    if (shown.isEmpty())
        return;
    const bool isInside = currentDock().isAncestorOf(QApplication::focusWidget());
    shown[isInside ? (shown.indexOf(&currentDock()) + by + shown.size()) % shown.size() : 0]
        ->takeFocus();
}

void Workbench::setLocked(bool isLocked)
{
    if (isLocked != isEnabled())
        return;
    if (isLocked)
        m_focusBeforeLock =
            isAncestorOf(QApplication::focusWidget()) ? QApplication::focusWidget() : nullptr;
    setEnabled(!isLocked);
    if (!isLocked && m_focusBeforeLock)
        m_focusBeforeLock->setFocus();
}

void Workbench::restoreArrangements()
{
    const QSettings stored = settings();
    for (const Layout& layout : allLayouts()) {
        m_arrangements[layout.id] = stored.value("docks/" + layout.id).toByteArray();
        if (stored.value("docks/current") == layout.id)
            m_layout = &layout;
    }
    if (m_isArranged)
        arrange();
    emit layoutSwitched();
}

void Workbench::storeArrangements()
{
    if (!m_isArranged)
        return;
    keepArrangement();
    QSettings stored = settings();
    stored.setValue("docks/current", m_layout->id);
    for (const Layout& layout : allLayouts())
        stored.setValue("docks/" + layout.id, m_arrangements.value(layout.id));
}

void Workbench::showEvent(QShowEvent* /*event*/)
{
    // Not before, as the sizes are shares of this widget's, and floating docks would show.
    if (!std::exchange(m_isArranged, true))
        arrange();
}

void Workbench::childEvent(QChildEvent* event)
{
    // The docks' titles have the tabs, so Qt's own bars get no room.
    if (auto* bar = event->polished() ? qobject_cast<QTabBar*>(event->child()) : nullptr) {
        bar->setStyleSheet(
            "QTabBar::tab { width: 0; height: 0; margin: 0; padding: 0; border: 0; }");
        bar->setUsesScrollButtons(false);
        bar->setFocusPolicy(Qt::NoFocus);
    }
    QMainWindow::childEvent(event);
}

void Workbench::keepArrangement()
{
    if (m_isArranged)
        m_arrangements[m_layout->id] = m_beforeFilling.isEmpty() ? saveState() : m_beforeFilling;
}

void Workbench::arrange()
{
    const QPointer<QWidget> focused = QApplication::focusWidget();
    m_beforeFilling.clear();
    // Also before a stored arrangement, which may be from a version with fewer panels.
    arrangeAfresh();
    restoreState(m_arrangements.value(m_layout->id));
    layout()->activate();
    settle();
    if (focused && focused->isVisible())
        focused->setFocus();
    else
        takeFocus();
}

void Workbench::takeFocus() const
{
    (dock("modules").isInFront() ? dock("modules") : currentDock()).takeFocus();
}

void Workbench::arrangeAfresh()
{
    for (Dock* dock : m_docks) {
        dock->gate().hide();
        dock->setFloating(false);
        removeDockWidget(dock);
    }
    const Pane& whole = m_layout->arrangement;
    const QStringList placed = panelsIn(whole);
    addDockWidget(Qt::LeftDockWidgetArea, &dock(placed.front()));
    split(whole, Qt::Horizontal);

    QList<QDockWidget*> fronts;
    QList<int> widths;
    QList<int> heights;
    forEachPlace(whole, size(), Qt::Horizontal, [&](const Pane& place, QSizeF size) {
        fronts.append(&dock(place.panels.front()));
        widths.append(qRound(size.width()));
        heights.append(qRound(size.height()));
        for (const QString& id : place.panels.mid(1))
            tabifyDockWidget(fronts.back(), &dock(id));
    });
    for (Dock* other : m_docks) {
        if (!placed.contains(other->type().id))
            tabifyDockWidget(&dock(m_layout->mainPanel), other);
    }
    for (Dock* each : m_docks)
        each->setVisible(placed.contains(each->type().id));
    resizeDocks(fronts, widths, Qt::Horizontal);
    resizeDocks(fronts, heights, Qt::Vertical);
    layout()->activate();
    for (QDockWidget* front : fronts)
        front->raise();
}

void Workbench::split(const Pane& pane, Qt::Orientation direction)
{
    const auto firstOf = [this](const Pane& inner) { return &dock(panelsIn(inner).front()); };
    for (size_t next = 1; next < pane.panes.size(); ++next)
        splitDockWidget(firstOf(pane.panes[next - 1]), firstOf(pane.panes[next]), direction);
    for (const Pane& inner : pane.panes)
        split(inner, across(direction));
}

void Workbench::settle()
{
    const QStringList order = panelsIn(m_layout->arrangement);
    bool hasMadeOne = false;
    for (Dock* dock : m_docks) {
        QList<QDockWidget*> siblings = tabifiedDockWidgets(dock);
        siblings.removeIf([](QDockWidget* other) {
            return other->isHidden() || other->isFloating()
                || !static_cast<Dock*>(other)->gate().suitsModel();
        });
        if (dock->isFloating())
            siblings.clear();
        siblings.append(dock);
        std::ranges::sort(siblings, {}, [&](QDockWidget* each) {
            // Those that the layout leaves out come last.
            return std::pair(size_t(order.indexOf(static_cast<Dock*>(each)->type().id)),
                             m_docks.indexOf(each));
        });
        dock->title().setSiblings(siblings);
        dock->title().setFilling(!m_beforeFilling.isEmpty());
        // Making several panels at once would stall the window, so the others wait their turn.
        if (dock->isInFront() && dock->gate().awaitsPanel() && std::exchange(hasMadeOne, true))
            m_settleSoon.start();
        else
            dock->gate().setVisible(dock->isInFront());
    }
}

} // namespace moduscope
