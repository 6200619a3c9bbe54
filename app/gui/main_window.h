#pragma once

#include "app/gui/file_commands.h"
#include "widgets/common/commands.h"

#include <QMainWindow>
#include <QPointer>

class QDialog;
class QStackedWidget;

namespace moduscope {

class CommandPalette;
class ManualWindow;
class NoticeStack;
class RecentFiles;
class Workbench;
struct Transform;

/// Wires the workbench and the menus to a workspace, which must outlive it.
class MainWindow : public QMainWindow {
    Q_OBJECT
public:
    static constexpr QSize preferredSize{1560, 880};

    explicit MainWindow(Workspace& workspace);
    ~MainWindow() override;

    /// Takes up the preferences, and the size and the layouts that the last window had. It stores
    /// its own on closing.
    void useSettings();
    Workbench& workbench() const { return *m_workbench; }

signals:
    void newWindowRequested();
    void closed();

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    /// When an action is enabled.
    enum class Needs {
        Nothing,
        Model,
        /// A file that has no forward pass of its own.
        Weights,
        Forward,
        /// A model that runs, or weights that have been recognised.
        ForwardSoon,
    };

    QAction* addCommand(QMenu& menu, Needs needs, const char* name, const QString& text,
                        const char* iconName, const QKeySequence& shortcut,
                        const std::function<void()>& trigger);
    void createFileMenu();
    void createEditMenu();
    void createViewMenu();
    void createPanelsMenu(QMenu& view);
    void createRunMenu();
    void createHelpMenu();
    void createToolBar();
    void createPages();

    void reveal(const QString& panel);
    void askForStep(const Transform& transform);
    void showResults();
    void showNotices();
    /// Closes all windows, once each but those that have `agreed` has been asked about its work.
    static void quit(const QList<const MainWindow*>& agreed);
    void showManual(const QString& page);
    void focusNext(int by);
    void updateState();
    void updateUndo();
    /// Shows the start page until there is a model, or predictions to review.
    void updatePages();

    Workspace& m_workspace;
    FileCommands m_files;
    Commands m_commands;
    RecentFiles* m_recent;
    Workbench* m_workbench = nullptr;
    QStackedWidget* m_pages = nullptr;
    QToolBar* m_tools = nullptr;
    NoticeStack* m_notices = nullptr;
    CommandPalette* m_palette = nullptr;
    ManualWindow* m_manual = nullptr;
    QPointer<QDialog> m_transformDialog;
    QList<std::pair<QAction*, Needs>> m_conditional;
    /// Those that mean nothing on the start page.
    QList<QAction*> m_workbenchActions;
    QAction* m_undo = nullptr;
    QAction* m_redo = nullptr;
    /// Imported predictions bring their matrix to the front, but only once.
    std::weak_ptr<const EvaluationResult> m_lastShown;
    bool m_mayClose = false;
    bool m_usesSettings = false;
};

} // namespace moduscope
