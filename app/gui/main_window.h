#pragma once

#include "app/gui/file_commands.h"

#include <QMainWindow>
#include <QPointer>

class QDialog;
class QStackedWidget;
class QTabWidget;

namespace moduscope {

class DataflowPanel;
class EvaluationPanel;
class ManualWindow;
class ModulePanel;
class RecentFiles;
class TreePanel;
struct Transform;

/// Wires the panels and the menus to a workspace, which must outlive it.
class MainWindow : public QMainWindow {
    Q_OBJECT
public:
    static constexpr QSize preferredSize{1560, 880};

    explicit MainWindow(Workspace& workspace);

    /// Takes up the size and layout that the last window had, and stores its own on closing.
    void rememberLayout();

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    QWidget* createModelPage();
    void createCentralWidget();
    void createMenus();
    void createHelpMenu();
    /// An action that is enabled while a model is open.
    QAction* addModelAction(QMenu& menu, const char* name, const QString& text,
                            const QKeySequence& shortcut, const std::function<void()>& trigger);
    void askForStep(const Transform& transform);
    void evaluate();
    void showManual(const QString& page);
    /// Moves the focus between the tree and the tabs.
    void switchSide();
    void updateState();
    /// Shows the welcome page, the model, or without one the review of predictions alone.
    void updatePages();

    Workspace& m_workspace;
    FileCommands m_files;
    RecentFiles* m_recent;
    TreePanel* m_tree;
    ModulePanel* m_module;
    EvaluationPanel* m_evaluation;
    DataflowPanel* m_dataflow;
    QTabWidget* m_tabs;
    QMenu* m_presets;
    QStackedWidget* m_pages = nullptr;
    QWidget* m_treeColumn = nullptr;
    QStackedWidget* m_evaluationGate = nullptr;
    ManualWindow* m_manual = nullptr;
    QPointer<QDialog> m_transformDialog;
    QList<QAction*> m_modelActions;
    QAction* m_undo = nullptr;
    QAction* m_redo = nullptr;
    QAction* m_hideTree = nullptr;
    /// Imported predictions bring their tab to the front, but only once.
    std::weak_ptr<const EvaluationResult> m_lastShown;
    bool m_mayClose = false;
    bool m_remembersLayout = false;
};

} // namespace moduscope
