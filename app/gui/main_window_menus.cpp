#include "app/gui/main_window.h"
#include "widgets/dataflow/dataflow_panel.h"
#include "widgets/dialogs/transform_menu.h"
#include "widgets/evaluation/evaluation_panel.h"
#include "widgets/help/manual_window.h"
#include "widgets/module/module_panel.h"
#include "widgets/panels/recent_files.h"
#include "widgets/panels/run_picker.h"
#include "widgets/tree/tree_panel.h"

#include <QMenuBar>
#include <QMessageBox>
#include <QStackedWidget>
#include <QTabBar>
#include <QTabWidget>
#include <QToolBar>
#include <QToolButton>

namespace moduscope {

QAction* MainWindow::addModelAction(QMenu& menu, const char* name, const QString& text,
                                    const QKeySequence& shortcut,
                                    const std::function<void()>& trigger)
{
    QAction* action = menu.addAction(text, shortcut, this, trigger);
    action->setObjectName(name);
    m_modelActions.append(action);
    return action;
}

void MainWindow::createMenus()
{
    Document& document = m_workspace.document;
    QMenu& file = *menuBar()->addMenu(tr("&File"));
    QAction* open =
        file.addAction(tr("&Open…"), QKeySequence::Open, &m_files, &FileCommands::chooseModel);
    file.addMenu(m_recent->createMenu(this));
    file.addAction(tr("Open model fo&lder…"), &m_files, &FileCommands::chooseModelFolder);
    QAction* import =
        file.addAction(tr("&Import…"), Qt::CTRL | Qt::Key_I, &m_files, &FileCommands::importModel);
    file.addAction(tr("Open the &demo"), &m_files, &FileCommands::openDemo);
    addModelAction(file, "openFolder", tr("Open image &folder…"), {},
                   [this] { m_evaluation->chooseFolder(); });
    addModelAction(file, "openData", tr("Open da&ta file…"), {},
                   [this] { m_evaluation->chooseFile(); });
    file.addAction(tr("Open &predictions…"), &m_files, &FileCommands::choosePredictions);
    file.addSeparator();
    addModelAction(file, "reload", tr("Reload the &model"), Qt::CTRL | Qt::Key_R,
                   [this] { m_files.reload(); });
    addModelAction(file, "loadWeights", tr("Load &weights…"), Qt::CTRL | Qt::Key_L,
                   [this] { m_files.loadWeights(); });
    addModelAction(file, "compare", tr("&Compare with…"), {}, [this] {
        m_tabs->setCurrentWidget(m_module);
        m_module->compare();
    });
    file.addSeparator();
    addModelAction(file, "saveProject", tr("&Save project"), QKeySequence::Save,
                   [this] { m_files.saveProject(); });
    addModelAction(file, "saveProjectAs", tr("Sa&ve project as…"), Qt::CTRL | Qt::SHIFT | Qt::Key_S,
                   [this] { m_files.saveProjectAs(); });
    addModelAction(file, "applyRecipe", tr("&Apply recipe…"), {},
                   [this] { m_files.applyRecipe(); });
    addModelAction(file, "saveRecipe", tr("Save &recipe…"), {}, [this] { m_files.saveRecipe(); });
    QAction* save = addModelAction(file, "export", tr("&Export…"), Qt::CTRL | Qt::Key_E,
                                   [this] { m_files.exportModel(); });
    file.addSeparator();
    file.addAction(tr("&Quit"), Qt::CTRL | Qt::Key_Q, this, &QWidget::close);

    QMenu& edit = *menuBar()->addMenu(tr("&Edit"));
    m_undo = edit.addAction(tr("&Undo"), QKeySequence::Undo, &document, &Document::undo);
    m_redo = edit.addAction(tr("&Redo"), &document, &Document::redo);
    m_redo->setShortcuts({Qt::CTRL | Qt::SHIFT | Qt::Key_Z, Qt::CTRL | Qt::Key_Y});
    edit.addSeparator();
    addModelAction(edit, "find", tr("&Filter the tree"), QKeySequence::Find, [this] {
        m_hideTree->setChecked(false);
        updatePages();
        m_tree->focusFilter();
    });

    menuBar()->addMenu(m_presets);
    auto& transform = *new TransformMenu(document, this);
    connect(&transform, &TransformMenu::chosen, this, &MainWindow::askForStep);
    menuBar()->addMenu(&transform);
    m_tree->addTreeActions(QList{m_presets->menuAction()} + transform.actions());

    QMenu& view = *menuBar()->addMenu(tr("&View"));
    for (int tab = 0; tab < m_tabs->count(); ++tab)
        addModelAction(view, "tab", m_tabs->tabText(tab), Qt::CTRL | Qt::Key(Qt::Key_1 + tab),
                       [this, tab] { m_tabs->setCurrentIndex(tab); });
    view.addSeparator();
    addModelAction(view, "switchSide", tr("&Go between the tree and the tabs"), Qt::Key_F6,
                   [this] { switchSide(); });
    m_hideTree = addModelAction(view, "hideTree", tr("&Hide the tree"), Qt::Key_F9,
                                [this] { updatePages(); });
    m_hideTree->setCheckable(true);
    QAction* reshapes = view.addAction(tr("Show &reshapes"), m_tree, &TreePanel::setShowReshapes);
    reshapes->setCheckable(true);
    connect(reshapes, &QAction::triggered, m_dataflow, &DataflowPanel::setShowReshapes);

    QMenu& run = *menuBar()->addMenu(tr("&Run"));
    QAction* evaluation =
        addModelAction(run, "evaluate", tr("&Evaluate"), Qt::Key_F5, [this] { evaluate(); });
    QAction* live = addModelAction(run, "liveAction", tr("&Live"), Qt::SHIFT | Qt::Key_F5, [this] {
        m_workspace.live.setOn(!m_workspace.live.isOn());
        if (m_workspace.live.isOn())
            m_tabs->setCurrentWidget(m_evaluationGate);
    });
    live->setCheckable(true);
    connect(&m_workspace.live, &LiveEvaluation::switched, live,
            [this, live] { live->setChecked(m_workspace.live.isOn()); });

    createHelpMenu();

    QToolBar* tools = addToolBar(tr("Tools"));
    tools->setMovable(false);
    tools->addActions({open, import});
    tools->addSeparator();
    tools->addActions({m_undo, m_redo, transform.menuAction()});
    static_cast<QToolButton*>(tools->widgetForAction(transform.menuAction()))
        ->setPopupMode(QToolButton::InstantPopup);
    tools->addSeparator();
    tools->addActions({evaluation, save});
    tools->addSeparator();
    tools->addWidget(new RunPicker(m_workspace));
}

void MainWindow::createHelpMenu()
{
    QMenu& help = *menuBar()->addMenu(tr("&Help"));
    help.addAction(tr("&Help on this tab"), Qt::Key_F1, this, [this] {
        showManual(m_tabs->isVisible()
                       ? m_tabs->tabBar()->tabData(m_tabs->currentIndex()).toString()
                       : "docs/window.md");
    });
    help.addAction(tr("&Tutorial"), this, [this] { showManual("docs/tutorial.md"); });
    help.addAction(tr("Panels and &keys"), this, [this] { showManual("docs/window.md"); });
    help.addAction(tr("&Manual"), this, [this] { showManual(ManualWindow::contents); });
    help.addSeparator();
    help.addAction(tr("&About"), this, [this] {
        QMessageBox::about(
            this, tr("About Moduscope"),
            tr("Moduscope %1, an inspector for PyTorch models.\n\nThis program uses QCustomPlot "
               "and is therefore under the GPL, version 3 or later. The demo's data is "
               "Fashion-MNIST by Zalando Research (MIT licence).")
                .arg(MODUSCOPE_VERSION));
    });
}

void MainWindow::showManual(const QString& page)
{
    if (m_manual == nullptr)
        m_manual = new ManualWindow(this);
    m_manual->showPage(page);
}

} // namespace moduscope
