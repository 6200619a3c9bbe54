#include "app/gui/session.h"
#include "tests/qt/drivers/project_driver.h"
#include "tests/qt/support.h"
#include "widgets/common/banner.h"
#include "widgets/common/settings.h"
#include "widgets/plots/confusion_plot.h"
#include "widgets/shell/workbench.h"

#include <QApplication>
#include <QComboBox>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QMenuBar>
#include <QSpinBox>
#include <QTabBar>
#include <QTest>
#include <QTextBrowser>
#include <QToolButton>

namespace moduscope::test {

/// Docks, layouts, and what holds wherever the focus is.
class WorkbenchTest : public QObject {
    Q_OBJECT

    static QString panelsInFront(const MainWindow& window)
    {
        QStringList ids;
        for (const Dock* dock : window.workbench().docks()) {
            if (dock->isInFront())
                ids.append(dock->type().id);
        }
        return ids.join(' ');
    }

    static void clickInTitle(WindowDriver& ui, const Dock& dock, const QString& button)
    {
        QTest::mouseClick(dock.title().findChild<QToolButton*>(button), Qt::LeftButton);
        ui.wait();
    }

    static void tickInPanelsMenu(WindowDriver& ui, const QString& title)
    {
        QTest::keyClick(&ui.window, Qt::Key_V, Qt::AltModifier);
        QTest::keyClick(QApplication::activePopupWidget(), Qt::Key_P);
        auto* menu = qobject_cast<QMenu*>(QApplication::activePopupWidget());
        const QList<QAction*> actions = menu->actions();
        QTest::mouseClick(
            menu, Qt::LeftButton, {},
            menu->actionGeometry(*std::ranges::find(actions, title, &QAction::text)).center());
        ui.wait();
    }

    /// The texts of a panel's labels and fields, and the rows of its lists with their selection.
    static QStringList shownIn(const Dock& dock)
    {
        QStringList texts;
        for (const QWidget* widget : dock.gate().findChildren<QWidget*>()) {
            if (!widget->isVisible())
                continue;
            if (widget->inherits("QLabel") || widget->inherits("QLineEdit")
                || widget->inherits("QAbstractButton"))
                texts.append(widget->property("text").toString());
            if (const auto* view = qobject_cast<const QAbstractItemView*>(widget);
                view != nullptr && !view->inherits("QHeaderView")) {
                for (int row = 0; row < std::min(8, view->model()->rowCount()); ++row)
                    texts.append(view->model()->index(row, 0).data().toString());
                for (const QModelIndex& row : view->selectionModel()->selectedRows())
                    texts.append("selected " + row.data().toString());
            }
        }
        texts.sort();
        return texts;
    }

    /// Leaves something in every panel.
    static void fill(ProjectDriver& ui)
    {
        ui.drop({fixture("pt2.pt2"), fixture("data.npz")});
        ui.drop({fixture("wrong.npz")});
        ui.press(Qt::Key_F5);
        ui.scale("fc", "-1");
        ui.gatherStudies();
        ui.press(Qt::Key_F5);
        ui.clickCell("report", 1);
        ui.clickMatrix(1, 1);
        ui.type("checkPredicate", "frozen");
        ui.pin("blocks.0");
        ui.clickRow("stem");
    }

private slots:
    void init() { settings().clear(); }

    void eachLayoutHasItsPanels()
    {
        ReviewDriver ui;
        ui.open(fixture("pt2.pt2"));
        QCOMPARE(panelsInFront(ui.window), "modules history details sample activations");
        ui.clickTool("Freeze");
        QCOMPARE(panelsInFront(ui.window), "modules map history probes");
        ui.press(Qt::CTRL | Qt::Key_3);
        QCOMPARE(panelsInFront(ui.window), "history sample evaluation matrix samples");
        QVERIFY(ui.window.workbench().dock("samples").width() > ui.window.width() * 2 / 3);

        QTabBar& tabs = ui.window.workbench().dock("history").title().tabs();
        QTest::mouseClick(&tabs, Qt::LeftButton, {}, tabs.tabRect(1).center());
        ui.wait();
        QCOMPARE(panelsInFront(ui.window), "modules sample evaluation matrix samples");
    }

    void closingAndReopeningAnyDockLosesNothing()
    {
        ProjectDriver ui;
        fill(ui);
        for (const Dock* dock : ui.window.workbench().docks()) {
            ui.showPanel(dock->windowTitle());
            const QStringList before = shownIn(*dock);
            const QRect place = dock->geometry();
            QVERIFY2(!before.isEmpty(), qPrintable(dock->windowTitle()));
            clickInTitle(ui, *dock, "closeDock");
            QVERIFY(!dock->gate().isVisible());
            tickInPanelsMenu(ui, dock->windowTitle());
            QCOMPARE(shownIn(*dock), before);
            QVERIFY2((dock->geometry().center() - place.center()).manhattanLength() < 150,
                     qPrintable(dock->windowTitle()));
        }
    }

    /// Which it could not, if a panel owned any of the state.
    void aSecondWindowOnTheSameDocumentShowsTheSame()
    {
        ProjectDriver ui;
        fill(ui);
        QHash<QString, QStringList> expected;
        for (const Dock* dock : ui.window.workbench().docks()) {
            ui.showPanel(dock->windowTitle());
            expected[dock->type().id] = shownIn(*dock);
        }
        ui.window.hide();
        MainWindow second(ui.workspace);
        second.resize(ui.window.size());
        second.show();
        for (const Dock* dock : second.workbench().docks()) {
            second.workbench().reveal(dock->type().id);
            ui.wait();
            QCOMPARE(shownIn(*dock), expected[dock->type().id]);
        }
    }

    void aDockCanBeDraggedElsewhere()
    {
        ReviewDriver ui;
        ui.open(fixture("pt2.pt2"));
        Dock& history = ui.window.workbench().dock("history");
        const QPoint start = history.mapTo(&ui.window, QPoint(30, 12));
        QWindow* handle = ui.window.windowHandle();
        QTest::mousePress(handle, Qt::LeftButton, {}, start);
        for (int step = 1; step <= 5; ++step)
            QTest::mouseMove(handle, start + QPoint(30, -30) * step);
        QVERIFY(history.isFloating());
        QTest::mouseRelease(handle, Qt::LeftButton, {}, start + QPoint(150, -150));
    }

    void aTabThatIsNotInFrontCanBeDraggedToo()
    {
        ReviewDriver ui;
        ui.open(fixture("pt2.pt2"));
        const QTabBar& tabs = ui.window.workbench().dock("activations").title().tabs();
        const QPoint start = tabs.mapTo(&ui.window, tabs.tabRect(1).center());
        QWindow* handle = ui.window.windowHandle();
        QTest::mousePress(handle, Qt::LeftButton, {}, start);
        for (int step = 1; step <= 5; ++step)
            QTest::mouseMove(handle, start + QPoint(0, 30) * step);
        QVERIFY(ui.window.workbench().dock("dataflow").isFloating());
        QVERIFY(!ui.window.workbench().dock("activations").isFloating());
        QTest::mouseRelease(handle, Qt::LeftButton, {}, start + QPoint(0, 150));
    }

    void noticesLeaveTheStartPageInPlace()
    {
        ReviewDriver ui;
        ui.drop({fixture("list.csv")});
        ui.click("notices");
        VERIFY_CONTAINS(WindowDriver::dialog()->findChild<QTextBrowser*>()->toPlainText(),
                        "list.csv");
        QVERIFY(!ui.window.workbench().isVisible());
    }

    void aDraggedRangeIsNamedAsOne()
    {
        QCOMPARE(caption({"freeze", "h.9,h.10,h.11"}), "freeze h.9 to 11");
        QCOMPARE(caption({"freeze", "h.9,h.10,h.12"}), "freeze h.9,h.10,h.12");
    }

    void arrangementsAreRememberedAndCanBeReset()
    {
        {
            ReviewDriver ui;
            ui.window.useSettings();
            ui.open(fixture("pt2.pt2"));
            clickInTitle(ui, ui.window.workbench().dock("details"), "closeDock");
            ui.press(Qt::CTRL | Qt::Key_2);
            clickInTitle(ui, ui.window.workbench().dock("map"), "floatDock");
            ui.press(Qt::CTRL | Qt::Key_W);
        }
        ReviewDriver ui;
        ui.window.useSettings();
        ui.open(fixture("pt2.pt2"));
        QCOMPARE(ui.window.workbench().currentLayout().id, "freeze");
        QVERIFY(ui.window.workbench().dock("map").isFloating());
        ui.press(Qt::CTRL | Qt::Key_1);
        QCOMPARE(panelsInFront(ui.window), "modules history sample activations");
        ui.chooseFromMenu("View", "Reset this layout");
        QCOMPARE(panelsInFront(ui.window), "modules history details sample activations");
    }

    void aNewWindowHasItsOwnDocument()
    {
        const auto sessions = [] { return qApp->findChildren<Session*>(); };
        auto* first = new Session([](Session&) {});
        first->window.show();
        first->workspace.open({fixture("pt2.pt2")});
        QVERIFY(settle(first->workspace) && QTest::qWaitForWindowActive(&first->window));
        QTest::keySequence(&first->window, QKeySequence::New);
        QCOMPARE(sessions().size(), 2);
        Session& second = *sessions().back();
        QVERIFY(second.window.isVisible() && !second.workspace.document.network());
        QVERIFY(QTest::qWaitForWindowActive(&second.window));
        QTest::keySequence(&second.window, Qt::CTRL | Qt::Key_Q);
        QTRY_VERIFY(sessions().isEmpty());
    }

    void thePaletteFindsCommandsAndModules()
    {
        ReviewDriver ui;
        ui.open(fixture("pt2.pt2"));
        ui.run("blocks.1.bn");
        QCOMPARE(ui.workspace.selection.paths(), QStringList{"blocks.1.bn"});
        ui.run("Freeze everything before");
        QCOMPARE(ui.ticks({"stem", "fc"}), "-x");

        const QWidget* focused = QApplication::focusWidget();
        ui.press(Qt::CTRL | Qt::Key_K);
        QTest::keyClicks(QApplication::focusWidget(), "no such thing\r");
        ui.press(Qt::Key_Escape);
        QCOMPARE(QApplication::focusWidget(), focused);
    }

    void undoNamesItsStepAndWorksWhereverTheFocusIs()
    {
        ReviewDriver ui;
        ui.drop({fixture("pt2.pt2"), fixture("data.npz")});
        Dock& details = ui.window.workbench().dock("details");
        clickInTitle(ui, details, "floatDock");
        for (QWidget* focus : QWidgetList{&ui.find<QWidget>("filter"), &ui.find<QWidget>("sample"),
                                          &details.title().tabs()}) {
            ui.clickCheckBox("fc");
            QCOMPARE(ui.window.findChild<QAction*>("undo")->text(), "&Undo freeze fc");
            focus->activateWindow();
            QVERIFY(QTest::qWaitForWindowActive(focus));
            focus->setFocus();
            ui.press(QKeySequence::Undo);
            QCOMPARE(ui.steps(), "");
        }

        ui.clickCheckBox("fc");
        ui.press(QKeySequence::Find);
        QTest::keyClicks(QApplication::focusWidget(), "stem");
        ui.press(QKeySequence::Undo);
        QCOMPARE(ui.workspace.selection.filter(), "");
        QCOMPARE(ui.steps(), "freeze fc");
        ui.press(Qt::CTRL | Qt::Key_E); // which a field takes for End
        QCOMPARE(WindowDriver::dialog()->windowTitle(), "Export");
    }

    void fileDialogsOpenBesideTheModel()
    {
        ProjectDriver ui;
        ui.openCopies({"pt2.pt2"}, ui.folder.filePath("models"));
        ui.chooseFromMenu("File", "Open data file");
        QCOMPARE(qobject_cast<QFileDialog*>(WindowDriver::dialog())->directory().path(),
                 ui.folder.filePath("models"));
    }

    void noticesCollectAndMoveNothing()
    {
        ReviewDriver ui;
        ui.open(fixture("named.pt2"));
        const auto place = [&ui] {
            return QRect(ui.tree().mapTo(&ui.window, QPoint()), ui.tree().size());
        };
        const QRect before = place();
        ui.drop({fixture("wrong.npz")});
        ui.drop({fixture("list.csv")});
        VERIFY_CONTAINS(ui.banner(), "Name it with Data settings > Label column");
        QCOMPARE(place(), before);
        QCOMPARE(ui.find<QToolButton>("notices").text(), "2 notices");
        ui.click("notices");
        VERIFY_CONTAINS(ui.find<QTextBrowser>("noticeList").toPlainText(),
                        QRegularExpression("(?s)list.csv.*wrong.npz"));
    }

    void preferencesApplyAndLastInOneFolder()
    {
        const QDir configuration(qEnvironmentVariable("XDG_CONFIG_HOME"));
        QVERIFY(QDir(configuration.filePath("moduscope")).removeRecursively());
        QSettings("Moduscope", "Moduscope").setValue("import/python", "/old/python");
        {
            ReviewDriver ui;
            ui.drop({ui.write("p.csv", "true,pred\na,b\nb,b\n")});
            ui.press(Qt::CTRL | Qt::Key_Comma);
            QCOMPARE(ui.find<QLineEdit>("preferredPython").text(), "/old/python");
            WindowDriver::replaceText(ui.find<QLineEdit>("preferredPython"), "");
            ui.pick("preferredPrecision", 1);
            const auto plotLightness = [&ui] {
                return ui.plot().grab().toImage().pixelColor(1, 1).lightness();
            };
            ui.pick("theme", 2);
            QVERIFY(plotLightness() < 64);
            ui.pick("theme", 1);
            QVERIFY(plotLightness() > 192);
            ui.clickInDialog("Close");
        }
        QCOMPARE(configuration.entryList({"moduscope"}, QDir::Dirs), QStringList{"moduscope"});
        ReviewDriver ui;
        ui.window.useSettings();
        QCOMPARE(ui.find<QComboBox>("precision").currentText(), "bfloat16");
        QCOMPARE(Preferences::stored().theme, Theme::Light);
    }
};

const bool workbenchRegistered = registerSuite<WorkbenchTest>("workbench");

} // namespace moduscope::test

#include "widgets/panels/modules/module_tree_view.h"
#include "workbench_test.moc"
