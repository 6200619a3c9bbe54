#include "tests/qt/drivers/project_driver.h"
#include "widgets/shell/workbench.h"

#include <QAccessible>
#include <QScrollArea>
#include <QScrollBar>
#include <QtWidgets>

namespace moduscope::test {
namespace {

QString describe(const QWidget& widget)
{
    const QWidget* owner = widget.parentWidget();
    while (owner->parentWidget() != nullptr
           && !QByteArray(owner->metaObject()->className()).startsWith("moduscope"))
        owner = owner->parentWidget();
    return QString("%1 '%2' in %3")
        .arg(widget.metaObject()->className(), widget.objectName(),
             owner->metaObject()->className());
}

/// Whether a screen reader has something to call it by.
bool isNamed(QWidget& widget)
{
    // Qt gives a combo box its current text as its name, which does not say what it is for.
    const auto labels = widget.parentWidget()->findChildren<QLabel*>();
    if (qobject_cast<QComboBox*>(&widget) != nullptr)
        return !widget.accessibleName().isEmpty()
            || std::ranges::count(labels, &widget, &QLabel::buddy) > 0;
    const QString name = QAccessible::queryAccessibleInterface(&widget)->text(QAccessible::Name);
    return name.contains(QRegularExpression("\\w"));
}

/// What in a window has no name, or cannot be reached with Tab.
void addFaults(QWidget& window, QSet<QString>& faults)
{
    for (QWidget* widget : window.findChildren<QWidget*>()) {
        if (!widget->isVisible() || !widget->isEnabled() || widget->window() != &window
            || widget->focusProxy() != nullptr || widget->objectName().startsWith("qt_"))
            continue;
        const bool isControl = widget->inherits("QAbstractButton") || widget->inherits("QComboBox")
            || widget->inherits("QAbstractSpinBox") || widget->inherits("QLineEdit")
            || (widget->inherits("QAbstractItemView") && !widget->inherits("QHeaderView"));
        const QWidget* parent = widget->parentWidget();
        // The buttons of the tool bar and the docks' titles are in the menus too, and the others
        // are parts of a control.
        if (parent->inherits("QToolBar") || parent->inherits("moduscope::DockTitle")
            || parent->inherits("QTabBar") || parent->inherits("QLineEdit")
            || parent->inherits("QAbstractItemView"))
            continue;
        const bool takesTab = (widget->focusPolicy() & Qt::TabFocus) != 0;
        if (isControl && !takesTab && !widget->inherits("QRadioButton"))
            faults.insert("no Tab to " + describe(*widget));
        if ((isControl || takesTab) && !widget->inherits("QTabBar") && !isNamed(*widget))
            faults.insert("no name for " + describe(*widget));
    }
}

/// Calls `look` with each page of each tab widget in front.
void visitPages(WindowDriver& ui, QTabWidget& tabs, const std::function<void()>& look)
{
    for (int tab = 0; tab < tabs.count(); ++tab) {
        QTest::mouseClick(tabs.tabBar(), Qt::LeftButton, {}, tabs.tabBar()->tabRect(tab).center());
        ui.wait();
        look();
        for (QTabWidget* inner : tabs.currentWidget()->findChildren<QTabWidget*>()) {
            if (inner->isVisible())
                visitPages(ui, *inner, look);
        }
    }
}

QString listed(const QSet<QString>& faults)
{
    QStringList lines(faults.begin(), faults.end());
    lines.sort();
    for (const QString& line : lines)
        qInfo().noquote() << line;
    return lines.value(0);
}

} // namespace

/// Using the window without a mouse, with a screen reader, or on a small screen.
class AccessTest : public QObject {
    Q_OBJECT
private slots:
    void everyPageFitsAndHasNamedControlsInReachOfTab()
    {
        ProjectDriver ui;
        QSet<QString> faults;
        addFaults(ui.window, faults);
        ui.drop({fixture("named.pt2"), fixture("images")});
        addFaults(ui.window, faults);
        ui.answer("Normalisation: none");
        ui.press(Qt::Key_F5);
        ui.scale("fc", "-1");
        ui.press(Qt::Key_F5);
        ui.pin("stem");
        ui.showPanel("Probes");
        ui.probe();
        ui.keepTrial();
        ui.clickRow("stem");
        for (const Dock* dock : ui.window.workbench().docks()) {
            ui.showPanel(dock->windowTitle());
            const auto look = [&] {
                addFaults(ui.window, faults);
                const auto& room = *static_cast<QScrollArea*>(dock->widget());
                // Only the column of texts about a run may be longer than its place.
                if (room.horizontalScrollBar()->maximum() > 0
                    || (room.verticalScrollBar()->maximum() > 0 && dock->type().id != "evaluation"))
                    faults.insert(QString("%1 lacks %2 × %3")
                                      .arg(dock->windowTitle())
                                      .arg(room.horizontalScrollBar()->maximum())
                                      .arg(room.verticalScrollBar()->maximum()));
            };
            look();
            for (QTabWidget* tabs : dock->findChildren<QTabWidget*>()) {
                if (tabs->isVisible())
                    visitPages(ui, *tabs, look);
            }
        }
        QCOMPARE(ui.window.size(), QSize(1366, 768));
        QCOMPARE(listed(faults), "");
    }

    void soDoesEveryDialog()
    {
        ProjectDriver ui;
        ui.drop({fixture("named.pt2"), fixture("images")});
        QSet<QString> faults;
        const auto look = [&] {
            ui.wait();
            QDialog* dialog = WindowDriver::dialog();
            if (dialog == nullptr)
                fail("no dialog has opened");
            addFaults(*dialog, faults);
            if (dialog->minimumSizeHint().height() > 660)
                faults.insert("too high: " + dialog->windowTitle());
            ui.press(Qt::Key_Escape);
        };
        for (const char* item : {"Import", "Export", "Open predictions"}) {
            ui.chooseFromMenu("File", item);
            look();
        }
        for (const char* item : {"Scale weights", "Set tensors"}) {
            ui.chooseFromMenu("Transform", item);
            look();
        }
        ui.click("dataSettings");
        look();
        ui.click("planSettings");
        look();
        ui.chooseFromMenu("Edit", "Preferences");
        look();
        ui.press(Qt::CTRL | Qt::Key_L);
        ui.answerFileDialog(fixture("stranger.pth"));
        look();
        QCOMPARE(listed(faults), "");
    }

    void noTwoMenuItemsShareAKey()
    {
        const ProjectDriver ui;
        QList<QWidget*> menus = {ui.window.menuBar()};
        for (const QAction* title : ui.window.menuBar()->actions())
            menus.append(title->menu());
        QSet<QString> faults;
        QSet<QKeySequence> shortcuts;
        for (const QWidget* menu : menus) {
            QSet<QKeySequence> letters;
            for (const QAction* action : menu->actions()) {
                const QKeySequence letter = QKeySequence::mnemonic(action->text());
                if (letters.contains(letter) || shortcuts.contains(action->shortcut()))
                    faults.insert(action->text());
                letters.insert(letter);
                shortcuts.insert(action->shortcut());
                letters.remove({});
                shortcuts.remove({});
            }
        }
        QCOMPARE(listed(faults), "");
    }
};

const bool accessRegistered = registerSuite<AccessTest>("access");

} // namespace moduscope::test

#include "access_test.moc"
