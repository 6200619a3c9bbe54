#include "model/document/convert.h"
#include "tests/qt/drivers/project_driver.h"
#include "tests/qt/random_steps.h"
#include "widgets/panels/modules/module_tree_view.h"
#include "widgets/shell/workbench.h"

#include <QtWidgets>

#include <malloc.h>

#include <random>

namespace moduscope::test {
namespace {

/// Works the window at random, and mostly does not wait for what it has started.
class Monkey {
public:
    Monkey(unsigned seed, QString project)
        : m_random(seed)
        , m_steps(seed)
        , m_project(std::move(project))
    {
    }

    void act()
    {
        const int roll = below(100);
        if (!m_ui->workspace.document.network() || roll < 4)
            openSomething();
        else if (roll < 5)
            closeWindow();
        else if (roll < 15)
            m_ui->workspace.document.apply({m_steps.next(*m_ui->workspace.document.network())});
        else if (roll < 45)
            pressShortcut();
        else if (roll < 48 && m_ui->window.workbench().isVisible())
            m_ui->window.workbench().reveal(allPanels()[below(std::ssize(allPanels()))].id);
        else if (roll < 70)
            clickSome<QAbstractButton>();
        else if (roll < 76)
            clickSome<QTabBar>();
        else if (roll < 98)
            clickSome<QWidget>();
        else
            m_ui->workspace.project.save(m_project + ".other");
        QTest::qWait(below(4) == 0 ? 20 : 0);
        dismissAll();
        if (below(8) == 0)
            m_ui->wait();
    }

    /// The bytes in use once the window is back at one and the same project.
    size_t memoryAtRest()
    {
        m_ui->workspace.live.setOn(false);
        m_ui->workspace.open({m_project});
        m_ui->wait();
        // Panels are made when first shown, and a plot's buffers have the size that it last had.
        Workbench& workbench = m_ui->window.workbench();
        for (const Layout& layout : allLayouts()) {
            workbench.switchTo(layout.id);
            workbench.resetLayout();
        }
        for (const PanelType& panel : allPanels()) {
            workbench.reveal(panel.id);
            m_ui->wait();
        }
        m_ui->waitForAutosave();
        QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
        const auto heap = mallinfo2();
        return heap.uordblks + heap.hblkhd;
    }

    ProjectDriver& ui() { return *m_ui; }

    int closedInMidRun = 0;
    int cancelled = 0;

private:
    int below(qsizetype count) { return int(m_random() % count); }

    /// As a dropped file would, once the question about unsaved edits is answered.
    void openSomething()
    {
        const std::vector<Workspace::Request> requests = {
            {m_project},
            {fixture("pt2.pt2"), {}, fixture("data.npz")},
            {fixture("scripted.pt"), {}, fixture("images")},
            {fixture("traced.pt"), {}, fixture("wrong.npz")},
            {fixture("named.pt2"), {}, fixture("colours")},
            {fixture("pixels.pt"), {}, fixture("pixels.npz")},
            {fixture("tied.pt2")},
            {fixture("training.ckpt")},
            {fixture("list.csv")}};
        m_ui->workspace.open(requests[below(std::ssize(requests))]);
    }

    void closeWindow()
    {
        QTest::keySequence(&m_ui->window, Qt::Key_F5);
        closedInMidRun += m_ui->workspace.jobs.isIdle() ? 0 : 1;
        m_ui.reset();
        m_ui = std::make_unique<ProjectDriver>();
    }

    void pressShortcut()
    {
        const QStringList keys =
            QString("F5 F5 Shift+F5 F6 F9 Esc Esc Ctrl+Z Ctrl+Z Ctrl+Y Ctrl+R Ctrl+E Ctrl+F Ctrl+G "
                    "Ctrl+K Ctrl+1 Ctrl+2 Ctrl+3 Alt+Right Space Down Up Right Tab Return Del")
                .split(' ');
        const QString& key = keys[below(keys.size())];
        if (key == "Esc") {
            QTest::keySequence(&m_ui->window, Qt::Key_F5);
            cancelled += m_ui->workspace.jobs.activity() ? 1 : 0;
        }
        QWidget* focused = QApplication::focusWidget();
        // A button may open a menu, which waits for its answer.
        QTimer::singleShot(0, &m_ui->window, dismissAll);
        QTest::keySequence(focused != nullptr ? focused : &m_ui->window, QKeySequence(key));
    }

    template <typename Widget> void clickSome()
    {
        QList<Widget*> usable = m_ui->window.centralWidget()->findChildren<Widget*>();
        usable.removeIf([](const QWidget* widget) {
            return !widget->isVisible() || widget->visibleRegion().isEmpty() || !widget->isEnabled()
                || widget->size().isEmpty() || widget->objectName() == "recentFiles";
        });
        if (usable.isEmpty())
            return;
        QWidget* widget = usable[below(usable.size())];
        const QPoint point(below(widget->width()), below(widget->height()));
        QTimer::singleShot(0, &m_ui->window, dismissAll);
        // Through the window, so that it lands on whatever is on top there.
        QTest::mouseClick(m_ui->window.windowHandle(), Qt::LeftButton, {},
                          widget->mapTo(&m_ui->window, point));
    }

    static void dismissAll()
    {
        while (QWidget* popup = QApplication::activePopupWidget())
            popup->close();
        while (QDialog* dialog = WindowDriver::dialog())
            dialog->reject();
    }

    std::mt19937 m_random;
    RandomSteps m_steps;
    QString m_project;
    std::unique_ptr<ProjectDriver> m_ui = std::make_unique<ProjectDriver>();
};

} // namespace

class SoakTest : public QObject {
    Q_OBJECT
private slots:
    void randomActionsNeitherCrashNorLeak_data()
    {
        QTest::addColumn<unsigned>("seed");
        for (unsigned seed = 0; seed < seedCount(1); ++seed)
            QTest::addRow("%u", seed) << seed;
    }
    void randomActionsNeitherCrashNorLeak()
    {
        QFETCH(unsigned, seed);
        constexpr int rounds = 10;
        constexpr int actionsInRound = 200;
        const QTemporaryDir folder;
        Monkey monkey(seed, folder.filePath("p.moduscope"));
        monkey.ui().drop({fixture("pt2.pt2"), fixture("data.npz")});
        monkey.ui().press(Qt::Key_F5);
        monkey.ui().saveAs(folder.filePath("p.moduscope"));

        QList<double> megabytes;
        for (int round = 0; round < rounds; ++round) {
            for (int action = 0; action < actionsInRound; ++action)
                monkey.act();
            megabytes.append(double(monkey.memoryAtRest()) / 1e6);
        }
        qInfo() << "MB in use:" << megabytes << "cancelled:" << monkey.cancelled
                << "closed in mid-run:" << monkey.closedInMidRun;
        QVERIFY(monkey.cancelled > 0 && monkey.closedInMidRun > 0);
        // The first rounds fill the caches of Qt and oneDNN, and a panel's buffers come and go.
        const auto least = [&](int first) { return std::ranges::min(megabytes.mid(first, 3)); };
        QVERIFY(least(7) < least(4) + 5);
    }
};

const bool soakRegistered = registerSuite<SoakTest>("soak");

} // namespace moduscope::test

#include "soak_test.moc"
