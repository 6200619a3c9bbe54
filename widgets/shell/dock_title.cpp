#include "widgets/shell/dock_title.h"

#include "widgets/common/fields.h"
#include "widgets/common/icons.h"

#include <QAction>
#include <QCoreApplication>
#include <QDockWidget>
#include <QHBoxLayout>
#include <QMouseEvent>
#include <QPainter>
#include <QTabBar>
#include <QToolButton>

namespace moduscope {

namespace {

/// Leaves the mouse to the dock whose tab it is on, which can so be dragged.
class DockTabs : public QTabBar {
public:
    explicit DockTabs(const QList<QDockWidget*>& docks)
        : m_docks(docks)
    {
    }

protected:
    void mousePressEvent(QMouseEvent* event) override
    {
        const int tab = tabAt(event->pos());
        m_pressed = tab >= 0 && tab != currentIndex() ? m_docks[tab] : nullptr;
        if (m_pressed != nullptr)
            setCurrentIndex(tab);
        pass(*event);
    }

    void mouseMoveEvent(QMouseEvent* event) override { pass(*event); }
    void mouseReleaseEvent(QMouseEvent* event) override { pass(*event); }
    void mouseDoubleClickEvent(QMouseEvent* event) override { event->ignore(); }
    void wheelEvent(QWheelEvent* event) override { event->ignore(); }

private:
    void pass(QMouseEvent& event) const
    {
        event.setAccepted(m_pressed != nullptr);
        if (m_pressed == nullptr)
            return;
        QMouseEvent own(event.type(), m_pressed->mapFromGlobal(event.globalPosition()),
                        event.globalPosition(), event.button(), event.buttons(), event.modifiers());
        QCoreApplication::sendEvent(m_pressed, &own);
    }

    const QList<QDockWidget*>& m_docks;
    /// Null for the dock that this is in, which gets what is ignored.
    QDockWidget* m_pressed = nullptr;
};

} // namespace

DockTitle::DockTitle(QDockWidget& dock)
    : m_dock(dock)
    , m_tabs(new DockTabs(m_siblings))
    , m_fill(addAction(QString(), this, &DockTitle::fillToggled))
{
    m_tabs->setDrawBase(false);
    m_tabs->setExpanding(false);
    m_tabs->setAccessibleName(tr("Panels in this place"));
    m_fill->setObjectName("fillWindow");
    QAction* detach = addAction(
        icon("window-stack", QPalette::PlaceholderText), tr("Float or dock"), &dock, [&dock] {
            dock.setFloating(!dock.isFloating());
            // Where it was, it would seem to be docked still.
            if (dock.isFloating())
                dock.move(dock.pos() + QPoint(3, 3) * dock.fontMetrics().height());
        });
    detach->setObjectName("floatDock");
    addAction(icon("x-lg", QPalette::PlaceholderText), tr("Close. View > Panels brings it back."),
              &dock, &QWidget::close)
        ->setObjectName("closeDock");

    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(2, 2, 4, 0);
    layout->setSpacing(0);
    layout->addWidget(m_tabs, 0, Qt::AlignBottom);
    layout->addStretch();
    for (QAction* action : actions()) {
        QToolButton* button = iconButtonFor(*action);
        button->setIconSize({11, 11});
        button->setFixedSize(22, 22);
        button->setFocusPolicy(Qt::NoFocus); // the View menu has the same
        layout->addWidget(button);
    }

    connect(m_tabs, &QTabBar::currentChanged, this, [this](int tab) {
        QDockWidget* chosen = m_siblings[tab];
        setSiblings(m_siblings); // for when this dock is in front again
        emit siblingChosen(chosen);
    });
    connect(&dock, &QDockWidget::topLevelChanged, m_fill, &QAction::setDisabled);
    setSiblings({&dock});
    setFilling(false);
}

void DockTitle::setSiblings(const QList<QDockWidget*>& docks)
{
    const QSignalBlocker blocker(m_tabs);
    if (docks != m_siblings) {
        m_siblings = docks;
        while (m_tabs->count() > 0)
            m_tabs->removeTab(0);
        for (const QDockWidget* dock : docks)
            m_tabs->addTab(dock->windowTitle());
    }
    m_tabs->setCurrentIndex(int(docks.indexOf(&m_dock)));
    m_tabs->setFocusPolicy(docks.size() > 1 ? Qt::TabFocus : Qt::NoFocus);
}

void DockTitle::setFilling(bool fillsWindow)
{
    m_fill->setText(fillsWindow ? tr("Show the other panels again (F9)")
                                : tr("Fill the window (F9)"));
    m_fill->setIcon(icon(fillsWindow ? "arrows-angle-contract" : "arrows-angle-expand",
                         QPalette::PlaceholderText));
}

void DockTitle::mouseDoubleClickEvent(QMouseEvent* event)
{
    // Ignored, it docks a floating panel.
    event->setAccepted(m_fill->isEnabled());
    m_fill->trigger();
}

void DockTitle::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    painter.fillRect(rect(), m_dock.isFloating() ? palette().window() : palette().base());
    if (m_dock.isFloating()) {
        painter.setPen(palette().dark().color());
        painter.drawRect(rect().adjusted(0, 0, -1, 0));
    }
    painter.fillRect(0, height() - 1, width(), 1, palette().midlight());
}

} // namespace moduscope
