#include "app/gui/main_window.h"

#include "model/document/convert.h"
#include "widgets/common/palette.h"
#include "widgets/dataflow/dataflow_panel.h"
#include "widgets/dialogs/transform_dialog.h"
#include "widgets/dialogs/transform_menu.h"
#include "widgets/history/history_panel.h"
#include "widgets/layers/layers_panel.h"
#include "widgets/map/map_panel.h"
#include "widgets/map/preset_menu.h"
#include "widgets/module/module_panel.h"
#include "widgets/panels/activations_panel.h"
#include "widgets/panels/check_panel.h"
#include "widgets/panels/evaluation_panel.h"
#include "widgets/panels/forward_gate.h"
#include "widgets/panels/notice_bar.h"
#include "widgets/panels/run_picker.h"
#include "widgets/panels/status_bar.h"
#include "widgets/panels/welcome_page.h"
#include "widgets/tree/tree_panel.h"

#include <QCloseEvent>
#include <QMenuBar>
#include <QMessageBox>
#include <QMimeData>
#include <QScreen>
#include <QSplitter>
#include <QStackedWidget>
#include <QTabWidget>
#include <QToolBar>
#include <QToolButton>
#include <QVBoxLayout>

namespace moduscope {
namespace {

QStringList localFiles(const QMimeData& mime)
{
    QStringList paths;
    for (const QUrl& url : mime.urls()) {
        if (url.isLocalFile())
            paths.append(url.toLocalFile());
    }
    return paths;
}

} // namespace

MainWindow::MainWindow(Workspace& workspace)
    : m_workspace(workspace)
    , m_files(workspace, *this)
    , m_tree(new TreePanel(workspace))
    , m_module(new ModulePanel(workspace))
    , m_evaluation(new EvaluationPanel(workspace))
    , m_dataflow(new DataflowPanel(workspace, *m_tree))
    , m_tabs(new QTabWidget)
    , m_presets(new PresetMenu(workspace, this))
{
    mendPlaceholderColour();
    createCentralWidget();
    createMenus();
    setStatusBar(new StatusBar(workspace));
    setAcceptDrops(true);
    setContextMenuPolicy(Qt::NoContextMenu);
    resize(preferredSize.boundedTo(screen()->availableSize()));

    Document& document = workspace.document;
    connect(&document, &Document::opened, this, &MainWindow::updateState);
    connect(&document, &Document::openingChanged, this, &MainWindow::updateState);
    connect(&document.undoStack(), &QUndoStack::indexChanged, this, &MainWindow::updateState);
    connect(&document.undoStack(), &QUndoStack::cleanChanged, this, &MainWindow::updateState);
    connect(&workspace.data, &DataSource::datasetChanged, this, [this] {
        if (m_workspace.data.dataset() && m_tabs->currentIndex() == 0)
            m_tabs->setCurrentWidget(m_evaluation->parentWidget());
    });
    updateState();
}

QWidget* MainWindow::createModelPage()
{
    auto* history = new HistoryPanel(m_workspace.document);
    connect(history, &HistoryPanel::loadRequested, &m_files, &FileCommands::applyRecipe);
    connect(history, &HistoryPanel::saveRequested, this, [this] { m_files.saveRecipe(); });
    auto* left = new QSplitter(Qt::Vertical);
    left->addWidget(m_tree);
    left->addWidget(new MapPanel(m_workspace, *m_tree, m_presets->actions()));
    left->addWidget(history);
    left->setSizes({5600, 2800, 1600});

    const auto addGated = [this](QWidget* panel, const QString& title, const QString& purpose) {
        auto* gate = new ForwardGate(m_workspace.document, panel, purpose);
        connect(gate, &ForwardGate::importRequested, &m_files, &FileCommands::importModel);
        m_tabs->addTab(gate, title);
    };
    m_tabs->setObjectName("panels");
    m_tabs->addTab(m_module, tr("Module"));
    addGated(new ActivationsPanel(m_workspace), tr("Activations"), tr("Showing activations"));
    addGated(m_evaluation, tr("Evaluation"), tr("Evaluating"));
    m_tabs->addTab(new CheckPanel(m_workspace), tr("Check"));
    addGated(m_dataflow, tr("Dataflow"), tr("Showing the dataflow"));
    addGated(new LayersPanel(m_workspace, *m_tree), tr("Layers"), tr("Measuring the layers"));
    connect(m_module, &ModulePanel::keyRequested, &m_files, &FileCommands::openKey);
    auto* page = new QSplitter;
    page->addWidget(left);
    page->addWidget(m_tabs);
    page->setSizes({3700, 6300});
    return page;
}

void MainWindow::createCentralWidget()
{
    auto* welcome = new WelcomePage;
    connect(welcome, &WelcomePage::openRequested, &m_files, &FileCommands::chooseModel);
    connect(welcome, &WelcomePage::importRequested, &m_files, &FileCommands::importModel);
    connect(welcome, &WelcomePage::demoRequested, &m_files, &FileCommands::openDemo);
    auto* pages = new QStackedWidget;
    pages->addWidget(welcome);
    pages->addWidget(createModelPage());
    connect(&m_workspace.document, &Document::opened, pages,
            [pages] { pages->setCurrentIndex(1); });

    setCentralWidget(new QWidget);
    auto* layout = new QVBoxLayout(centralWidget());
    layout->setContentsMargins(6, 6, 6, 0);
    layout->addWidget(new NoticeBar(m_workspace));
    layout->addWidget(pages, 1);
}

QAction* MainWindow::addModelAction(QMenu& menu, const char* name, const QString& text,
                                    const QKeySequence& shortcut,
                                    const std::function<void()>& trigger)
{
    QAction* action = menu.addAction(text, shortcut, this, trigger);
    action->setObjectName(name);
    m_modelActions.append(action);
    return action;
}

void MainWindow::askForStep(const Transform& transform)
{
    if (m_transformDialog)
        m_transformDialog->reject();
    m_transformDialog = new TransformDialog(transform, m_workspace, m_tree->selector(), this);
    // Over the tabs, to leave the tree and the map in view.
    const int margin = 3 * fontMetrics().height();
    m_transformDialog->move(m_tabs->mapToGlobal(QPoint(margin, margin)));
    m_transformDialog->show();
    m_transformDialog->activateWindow();
}

void MainWindow::createMenus()
{
    Document& document = m_workspace.document;
    QMenu& file = *menuBar()->addMenu(tr("&File"));
    QAction* open =
        file.addAction(tr("&Open…"), QKeySequence::Open, &m_files, &FileCommands::chooseModel);
    file.addAction(tr("Open model fo&lder…"), &m_files, &FileCommands::chooseModelFolder);
    QAction* import =
        file.addAction(tr("&Import…"), Qt::CTRL | Qt::Key_I, &m_files, &FileCommands::importModel);
    file.addAction(tr("Open the &demo"), &m_files, &FileCommands::openDemo);
    addModelAction(file, "openFolder", tr("Open image &folder…"), {},
                   [this] { m_evaluation->chooseFolder(); });
    addModelAction(file, "openTensors", tr("Open &tensor file…"), {},
                   [this] { m_evaluation->chooseFile(); });
    file.addSeparator();
    addModelAction(file, "loadWeights", tr("Load &weights…"), Qt::CTRL | Qt::Key_L,
                   [this] { m_files.loadWeights(); });
    addModelAction(file, "compare", tr("&Compare with…"), {}, [this] {
        m_tabs->setCurrentWidget(m_module);
        m_module->compare();
    });
    file.addSeparator();
    addModelAction(file, "applyRecipe", tr("&Apply recipe…"), {},
                   [this] { m_files.applyRecipe(); });
    addModelAction(file, "saveRecipe", tr("&Save recipe…"), QKeySequence::Save,
                   [this] { m_files.saveRecipe(); });
    QAction* save = addModelAction(file, "export", tr("&Export…"), Qt::CTRL | Qt::SHIFT | Qt::Key_S,
                                   [this] { m_files.exportModel(); });
    file.addSeparator();
    file.addAction(tr("&Quit"), Qt::CTRL | Qt::Key_Q, this, &QWidget::close);

    QMenu& edit = *menuBar()->addMenu(tr("&Edit"));
    m_undo = edit.addAction(tr("&Undo"), QKeySequence::Undo, &document, &Document::undo);
    m_redo = edit.addAction(tr("&Redo"), &document, &Document::redo);
    m_redo->setShortcuts({Qt::CTRL | Qt::SHIFT | Qt::Key_Z, Qt::CTRL | Qt::Key_Y});
    edit.addSeparator();
    addModelAction(edit, "find", tr("&Filter the tree"), QKeySequence::Find,
                   [this] { m_tree->focusFilter(); });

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
    QAction* reshapes = view.addAction(tr("Show &reshapes"), m_tree, &TreePanel::setShowReshapes);
    reshapes->setCheckable(true);
    connect(reshapes, &QAction::triggered, m_dataflow, &DataflowPanel::setShowReshapes);

    QMenu& run = *menuBar()->addMenu(tr("&Run"));
    QAction* evaluation =
        addModelAction(run, "evaluate", tr("&Evaluate"), Qt::Key_F5, [this] { evaluate(); });

    menuBar()->addMenu(tr("&Help"))->addAction(tr("&About"), this, [this] {
        QMessageBox::about(
            this, tr("About Moduscope"),
            tr("Moduscope %1, an inspector for PyTorch models.\n\nThis program uses QCustomPlot "
               "and "
               "is therefore under the GPL, version 3 or later. The demo's data is Fashion-MNIST "
               "by Zalando Research (MIT licence).")
                .arg(MODUSCOPE_VERSION));
    });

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
    tools->addWidget(new RunPicker(m_workspace.data));
}

void MainWindow::evaluate()
{
    m_tabs->setCurrentWidget(
        m_evaluation->parentWidget()); // which says what to do if there is no data yet
    m_workspace.evaluator.start();
}

void MainWindow::updateState()
{
    Document& document = m_workspace.document;
    // An edit made while another model loads would be lost with this one.
    const bool isEditable = document.network() && !document.isOpening();
    for (QAction* action : m_modelActions)
        action->setEnabled(isEditable);
    centralWidget()->setEnabled(!document.isOpening());
    m_undo->setEnabled(isEditable && document.undoStack().canUndo());
    m_redo->setEnabled(isEditable && document.undoStack().canRedo());

    const QString name =
        document.network() ? fromPath(document.network()->origin().fileName()) : QString();
    setWindowTitle(name.isEmpty() ? "Moduscope[*]" : name + "[*] – Moduscope");
    setWindowModified(!document.undoStack().isClean());
}

void MainWindow::closeEvent(QCloseEvent* event)
{
    if (m_mayClose || !m_workspace.document.hasUnsavedEdits())
        return;
    event->ignore();
    m_files.confirmDiscard([this] {
        m_mayClose = true;
        close();
    });
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event)
{
    if (!localFiles(*event->mimeData()).isEmpty())
        event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event)
{
    // As a move, the file manager could delete the original.
    event->setDropAction(Qt::CopyAction);
    event->accept();
    m_files.openDropped(localFiles(*event->mimeData()));
}

} // namespace moduscope
