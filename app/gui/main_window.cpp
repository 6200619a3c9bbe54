#include "app/gui/main_window.h"

#include "model/document/convert.h"
#include "widgets/common/palette.h"
#include "widgets/common/settings.h"
#include "widgets/dataflow/dataflow_panel.h"
#include "widgets/dialogs/transform_dialog.h"
#include "widgets/evaluation/evaluation_panel.h"
#include "widgets/freeze_plan/freeze_plan_panel.h"
#include "widgets/history/history_panel.h"
#include "widgets/layers/layers_panel.h"
#include "widgets/map/map_panel.h"
#include "widgets/map/preset_menu.h"
#include "widgets/module/module_panel.h"
#include "widgets/panels/activations_panel.h"
#include "widgets/panels/check_panel.h"
#include "widgets/panels/forward_gate.h"
#include "widgets/panels/notice_bar.h"
#include "widgets/panels/offer_bars.h"
#include "widgets/panels/recent_files.h"
#include "widgets/panels/status_bar.h"
#include "widgets/panels/welcome_page.h"
#include "widgets/sweep/sweep_panel.h"
#include "widgets/tree/tree_panel.h"

#include <QCloseEvent>
#include <QFileInfo>
#include <QMimeData>
#include <QScreen>
#include <QSplitter>
#include <QStackedWidget>
#include <QTabBar>
#include <QTabWidget>
#include <QTreeView>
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
    , m_recent(new RecentFiles(workspace, this))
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
    // The frame is not known before the window is shown, and must fit on the screen too.
    const int frame = 2 * fontMetrics().height();
    resize(preferredSize.boundedTo(screen()->availableSize() - QSize(frame / 2, frame)));

    Document& document = workspace.document;
    connect(&document, &Document::opened, this, &MainWindow::updateState);
    connect(&document, &Document::openingChanged, this, &MainWindow::updateState);
    connect(&document.undoStack(), &QUndoStack::indexChanged, this, &MainWindow::updateState);
    connect(&workspace.project, &ProjectKeeper::changed, this, &MainWindow::updateState);
    connect(m_recent, &RecentFiles::chosen, &m_files, &FileCommands::openModel);
    connect(&workspace.data, &DataSource::datasetChanged, this, [this] {
        if (m_workspace.data.dataset() && m_tabs->currentIndex() == 0)
            m_tabs->setCurrentWidget(m_evaluationGate);
    });
    connect(&document, &Document::opened, this, &MainWindow::updatePages);
    connect(&workspace.evaluator, &Evaluator::resultChanged, this, &MainWindow::updatePages);
    updateState();
}

QWidget* MainWindow::createModelPage()
{
    auto* history = new HistoryPanel(m_workspace.document);
    connect(history, &HistoryPanel::loadRequested, &m_files, &FileCommands::applyRecipe);
    connect(history, &HistoryPanel::saveRequested, this, [this] { m_files.saveRecipe(); });
    auto* left = new QSplitter(Qt::Vertical);
    left->setObjectName("treeColumn");
    left->addWidget(m_tree);
    left->addWidget(new MapPanel(m_workspace, *m_tree, m_presets->actions()));
    left->addWidget(history);
    left->setSizes({5600, 2800, 1600});
    m_treeColumn = left;

    const auto gated = [this](QWidget* panel, const QString& purpose) {
        auto* gate = new ForwardGate(m_workspace.document, panel, purpose);
        connect(gate, &ForwardGate::importRequested, &m_files, &FileCommands::importModel);
        return gate;
    };
    const auto addTab = [this](QWidget* panel, const QString& title, const QString& manualPage) {
        m_tabs->tabBar()->setTabData(m_tabs->addTab(panel, title), "docs/" + manualPage);
    };
    QWidget* activations = gated(new ActivationsPanel(m_workspace), tr("Showing activations"));
    m_evaluationGate = gated(m_evaluation, tr("Evaluating"));
    auto* plan = new FreezePlanPanel(m_workspace, *m_tree);
    m_tabs->setObjectName("panels");
    addTab(m_module, tr("Module"), "module-panel.md");
    addTab(activations, tr("Activations"), "activations.md");
    addTab(m_evaluationGate, tr("Evaluation"), "review.md");
    addTab(gated(plan, tr("A freeze plan")), tr("Freeze plan"), "window.md#the-freeze-plan-tab");
    addTab(new CheckPanel(m_workspace), tr("Check"), "window.md#checks");
    addTab(gated(m_dataflow, tr("Showing the dataflow")), tr("Dataflow"), "dataflow.md");
    addTab(gated(new LayersPanel(m_workspace, *m_tree), tr("Measuring the layers")), tr("Layers"),
           "dataflow.md#layers");
    addTab(gated(new SweepPanel(m_workspace, *m_tree), tr("A sweep")), tr("Sweep"),
           "what-if.md#the-sensitivity-sweep");
    connect(m_module, &ModulePanel::keyRequested, &m_files, &FileCommands::openKey);
    connect(m_evaluation, &EvaluationPanel::sampleSent, this,
            [this, activations] { m_tabs->setCurrentWidget(activations); });
    connect(plan, &FreezePlanPanel::comparisonRequested, this, [this] {
        m_tabs->setCurrentWidget(m_evaluationGate);
        m_evaluation->showComparison();
    });
    auto* page = new QSplitter;
    page->setObjectName("columns");
    page->addWidget(left);
    page->addWidget(m_tabs);
    page->setSizes({3700, 6300});
    return page;
}

void MainWindow::createCentralWidget()
{
    auto* welcome = new WelcomePage(*m_recent);
    connect(welcome, &WelcomePage::openRequested, &m_files, &FileCommands::chooseModel);
    connect(welcome, &WelcomePage::importRequested, &m_files, &FileCommands::importModel);
    connect(welcome, &WelcomePage::demoRequested, &m_files, &FileCommands::openDemo);
    connect(welcome, &WelcomePage::predictionsRequested, &m_files,
            &FileCommands::choosePredictions);
    m_pages = new QStackedWidget;
    m_pages->addWidget(welcome);
    m_pages->addWidget(createModelPage());

    setCentralWidget(new QWidget);
    auto* layout = new QVBoxLayout(centralWidget());
    layout->setContentsMargins(6, 6, 6, 0);
    layout->addWidget(createRecoveryBar(m_workspace, [this](const Document::Callback& proceed) {
        m_files.confirmDiscard(Workspace::Departure::OtherProject, proceed);
    }));
    layout->addWidget(createSourceBar(m_workspace, [this] { m_files.reload(); }));
    layout->addWidget(new NoticeBar(m_workspace));
    layout->addWidget(m_pages, 1);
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

void MainWindow::evaluate()
{
    m_tabs->setCurrentWidget(m_evaluationGate); // which says what to do if there is no data yet
    m_workspace.evaluator.start();
}

void MainWindow::switchSide()
{
    if (m_tabs->isAncestorOf(focusWidget()) && m_treeColumn->isVisible())
        m_tree->findChild<QTreeView*>()->setFocus(Qt::TabFocusReason);
    else
        m_tabs->setFocus(Qt::TabFocusReason);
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

    const QString& project = m_workspace.project.path();
    QString name = !project.isEmpty() ? QFileInfo(project).fileName()
        : document.network()          ? fromPath(document.network()->origin().fileName())
                                      : QString();
    name.replace("[*]", "[*][*]"); // which Qt shows as it was
    setWindowTitle(name.isEmpty() ? "Moduscope[*]" : name + "[*] – Moduscope");
    setWindowModified(m_workspace.project.hasUnsavedChanges());
}

void MainWindow::updatePages()
{
    const Snapshot& network = m_workspace.document.network();
    const RunPtr& run = m_workspace.evaluator.result();
    m_pages->setCurrentIndex(network || run ? 1 : 0);
    m_treeColumn->setVisible(network && !m_hideTree->isChecked());
    m_tabs->tabBar()->setVisible(network != nullptr);
    // Ctrl+Tab would reach the other panels even without the bar.
    for (int tab = 0; tab < m_tabs->count(); ++tab)
        m_tabs->setTabEnabled(tab, network || !run || m_tabs->widget(tab) == m_evaluationGate);
    m_evaluationGate->setCurrentIndex(run || (network && network->isRunnable()) ? 0 : 1);
    if (run && !run->network && run != m_lastShown.lock())
        m_tabs->setCurrentWidget(m_evaluationGate);
    m_lastShown = run;
}

void MainWindow::rememberLayout()
{
    m_remembersLayout = true;
    restoreLayout(*this);
}

void MainWindow::closeEvent(QCloseEvent* event)
{
    if (m_mayClose || !m_files.wouldLoseWork(Workspace::Departure::Quit)) {
        if (m_remembersLayout)
            storeLayout(*this);
        return;
    }
    event->ignore();
    m_files.confirmDiscard(Workspace::Departure::Quit, [this] {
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
