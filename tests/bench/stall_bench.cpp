#include "tests/bench/stall_bench.h"

#include "tests/bench/pulse.h"
#include "widgets/panels/modules/module_tree_view.h"
#include "widgets/plots/confusion_plot.h"
#include "widgets/shell/workbench.h"

#include <QLineEdit>
#include <QListView>
#include <QTest>

namespace moduscope {

namespace {

class Tour {
public:
    Tour(Workspace& workspace, MainWindow& window, const Timer& seconds)
        : m_workspace(workspace)
        , m_window(window)
        , m_seconds(seconds)
    {
    }

    void time(const QString& name, const std::function<void()>& action)
    {
        m_pulse.take();
        m_seconds(action);
        m_seconds([] { QTest::qWait(30); }); // what the action has put off
        figures[name] = std::max(figures[name].toDouble(), m_pulse.take());
    }

    void press(const QString& name, const QKeySequence& keys)
    {
        time(name, [&] {
            QTest::keySequence(
                m_window.focusWidget() != nullptr ? m_window.focusWidget() : &m_window, keys);
        });
    }

    void type(const QString& name, const QString& text)
    {
        for (const QChar letter : text)
            time(name, [&] { QTest::keyClicks(m_window.focusWidget(), letter); });
    }

    void reveal(const QString& panel)
    {
        time("showing " + panel, [&] { m_window.workbench().reveal(panel); });
    }

    void visitAll()
    {
        for (const Layout& layout : allLayouts())
            time("switching to " + layout.id, [&] { m_window.workbench().switchTo(layout.id); });
        for (const PanelType& panel : allPanels())
            reveal(panel.id);
    }

    void edit()
    {
        reveal("map");
        auto& tree = *m_window.findChild<ModuleTreeView*>();
        const int undos = m_workspace.document.undoStack().count();
        time("freezing all", [&] {
            tree.scrollToTop();
            QTest::mouseClick(tree.viewport(), Qt::LeftButton, {},
                              tree.checkBoxRect(tree.model()->index(0, 0)).center());
        });
        if (m_workspace.document.undoStack().count() != undos + 1)
            qFatal("the click froze nothing");
        for (const auto keys : {QKeySequence::Undo, QKeySequence::Undo, QKeySequence::Redo})
            press("undo or redo", keys);
        reveal("activations");
        tree.setFocus();
        for (int row = 0; row < 5; ++row)
            press("selecting a module", Qt::Key_Down);
        press("filtering", QKeySequence::Find);
        type("filtering", "norm");
        time("filtering", [&] { m_window.findChild<QLineEdit*>("filter")->clear(); });
        press("the palette", Qt::CTRL | Qt::Key_K);
        type("the palette", "blocks.9\r");
        if (m_workspace.selection.current() != "blocks.9")
            qFatal("the palette chose no module");
    }

    void review()
    {
        for (const auto& [panel, name] :
             {std::pair("matrix", "matrix"), {"compare", "difference"}}) {
            reveal(panel);
            auto& plot = *m_window.findChild<ConfusionPlot*>(name);
            time("clicking a cell",
                 [&] { QTest::mouseClick(&plot, Qt::LeftButton, {}, plot.axisRect()->center()); });
            plot.setFocus();
            for (int step = 0; step < 4; ++step) {
                press("zooming", Qt::Key_Plus);
                press("moving to a cell", Qt::Key_Right);
            }
            if (!m_workspace.review.asked().cell)
                qFatal("no cell was selected");
        }
    }

    QJsonObject figures;

private:
    Workspace& m_workspace;
    MainWindow& m_window;
    const Timer& m_seconds;
    Pulse m_pulse;
};

} // namespace

QJsonObject timeStalls(Workspace& workspace, MainWindow& window, const QStringList& files,
                       const Timer& seconds)
{
    if (!QTest::qWaitForWindowActive(&window))
        qFatal("the window did not become active");
    Tour tour(workspace, window, seconds);
    if (files.front().endsWith(".npy")) {
        for (const QString& predicted : files.mid(1))
            tour.time("opening", [&] {
                workspace.evaluator.openPredictions({files.front(), predicted});
            });
        tour.visitAll();
        tour.review();
    } else {
        tour.time("opening", [&] {
            workspace.open({.model = files.at(0), .recipe = files.value(2), .data = files.at(1)});
        });
        tour.press("evaluating", Qt::Key_F5);
        tour.visitAll();
        tour.edit();
    }
    return tour.figures;
}

} // namespace moduscope
