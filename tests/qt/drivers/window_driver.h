#pragma once

#include "app/gui/main_window.h"
#include "tests/qt/support.h"
#include "widgets/panels/map/icicle.h"

class QAbstractItemView;
class QDialog;

namespace moduscope {
class ModuleTreeView;
}

namespace moduscope::test {

/// The real window, worked by mouse and keyboard only. A step that cannot be taken throws, which
/// fails the test. Each waits until the jobs that it caused have ended, unless it says otherwise.
class WindowDriver {
public:
    WindowDriver();

    /// Also in a panel that is not in front.
    template <typename Widget> Widget& find(const QString& name = {}) const
    {
        makePanels();
        const QList<Widget*> all = window.findChildren<Widget*>(name);
        if (all.isEmpty())
            fail("no widget ", name.toStdString());
        const auto shown = std::ranges::find_if(all, &QWidget::isVisible);
        return *(shown != all.end() && !name.isEmpty() ? *shown : window.findChild<Widget*>(name));
    }

    /// Likewise, but it brings the widget's panel to the front, as whoever wants to use it would.
    template <typename Widget> Widget& reach(const QString& name = {}) const
    {
        auto& widget = find<Widget>(name);
        bringForward(widget);
        return widget;
    }
    void bringForward(const QWidget& widget) const;
    /// By the command palette.
    void run(const QString& command);
    void showPanel(const QString& title);

    void wait();
    /// Until the step in the open dialog has been tried, which starts only after a pause.
    void waitForDraft();
    void press(const QKeySequence& keys);
    /// Does not wait.
    void click(const QString& buttonName) const;
    /// Does not wait.
    void clickTool(const QString& text) const;
    void chooseFromMenu(const QString& menu, const QString& item);
    void doubleClick(QWidget& widget, QPoint position);
    /// Clicks the check box of an item.
    void clickBox(QAbstractItemView& view, const QModelIndex& index);
    void drop(const QStringList& paths);

    /// The modal dialog that is open, or else any other. Null if there is none.
    static QDialog* dialog();
    /// Enters a path into the open file dialog and accepts it.
    void answerFileDialog(const QString& path);
    void answerExportDialog(const QString& path);
    void clickInDialog(const QString& text);

    /// Clicks one of the answers to a question in a banner.
    void answer(const QString& text);
    static void replaceText(QWidget& field, const QString& text);
    void open(const QString& path);

    ModuleTreeView& tree() const;
    /// Invalid if the row is filtered out.
    QModelIndex row(const QString& path) const;
    void clickRow(const QString& path, Qt::KeyboardModifiers modifiers = {});
    void clickCheckBox(const QString& path);
    /// For each path "x" if it is trainable, "-" if frozen, "~" if mixed, and " " with no box.
    QString ticks(const QStringList& paths) const;
    /// Clicks the tab whose title starts so.
    void clickTab(const QString& tabsName, const QString& title);
    void clickCell(const QString& tableName, qsizetype row);
    /// One column of a table that is on the screen.
    QStringList cells(const QString& tableName, int column) const;

    /// The parameter map's own cell for a module or a tensor.
    const Icicle::Cell& cellOf(const QString& name) const;
    QPoint centreOf(const QString& name) const { return cellOf(name).rect.center().toPoint(); }

    /// For `./dev screenshots`. A dialog that is open is drawn where it lies over the window.
    void photograph(const QString& name);

    /// The recipe so far: "freeze stem; freeze fc".
    QString steps() const;
    QString label(const QString& name) const;
    QString banner() const;

    Workspace workspace;
    MainWindow window{workspace};

private:
    void makePanels() const;
};

} // namespace moduscope::test
