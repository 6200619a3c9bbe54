#include "app/gui/main_window.h"

#include "model/capture/predictions.h"
#include "model/document/convert.h"
#include "widgets/common/icons.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/settings.h"
#include "widgets/common/theme.h"
#include "widgets/dialogs/preferences_dialog.h"
#include "widgets/dialogs/transform_dialog.h"
#include "widgets/shell/command_palette.h"
#include "widgets/shell/notice_bar.h"
#include "widgets/shell/notice_stack.h"
#include "widgets/shell/offer_bars.h"
#include "widgets/shell/recent_files.h"
#include "widgets/shell/shortcut_guard.h"
#include "widgets/shell/start_page.h"
#include "widgets/shell/status_bar.h"
#include "widgets/shell/workbench.h"

#include <QApplication>
#include <QCloseEvent>
#include <QDialog>
#include <QDir>
#include <QFileInfo>
#include <QMimeData>
#include <QScreen>
#include <QStackedWidget>
#include <QToolBar>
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
{
    ensureTheme();
    m_workbench = new Workbench(workspace, m_commands);
    m_commands.reveal = [this](const QString& panel) { reveal(panel); };
    m_commands.dataOffers = [this] {
        const bool readsText = vocabularySize(*m_workspace.document.network()) > 0;
        return readsText ? QList{m_commands.openData, m_commands.openImages}
                         : QList{m_commands.openImages, m_commands.openData};
    };
    m_commands.openKey = [this](const QString& key) { m_files.openKey(key); };
    createFileMenu();
    createEditMenu();
    createViewMenu();
    createRunMenu();
    createHelpMenu();
    createToolBar();
    createPages();
    auto* status = new StatusBar(workspace);
    connect(status, &StatusBar::noticesWanted, this, &MainWindow::showNotices);
    setStatusBar(status);
    new ShortcutGuard(*this);
    setAcceptDrops(true);
    setContextMenuPolicy(Qt::NoContextMenu);
    // The frame is not known before the window is shown, and must fit on the screen too.
    const int frame = 2 * fontMetrics().height();
    resize(preferredSize.boundedTo(screen()->availableSize() - QSize(frame / 2, frame)));

    Document& document = workspace.document;
    connect(&document, &Document::opened, this, [this] {
        updatePages();
        // Of the panels that a file of weights leaves empty, the first is in front at first.
        const Dock& activations = m_workbench->dock("activations");
        if (!m_workspace.document.network()->isRunnable() && activations.isInFront())
            m_workbench->open(m_workbench->dock("weights"));
        m_workbench->followModel();
    });
    connect(&document, &Document::openingChanged, this, &MainWindow::updateState);
    connect(&document.undoStack(), &QUndoStack::indexChanged, this, &MainWindow::updateState);
    connect(&workspace.project, &ProjectKeeper::changed, this, &MainWindow::updateState);
    connect(&workspace.evaluator, &Evaluator::resultChanged, this, &MainWindow::updatePages);
    connect(&workspace.data, &DataSource::datasetChanged, this, [this] {
        // The Evaluation panel asks it too, but may be out of sight.
        const auto& dataset = m_workspace.data.dataset();
        if (dataset && dataset->question() && dataset->obstacle().empty()
            && !m_workbench->dock("evaluation").isInFront())
            emit m_workspace.reporter.failed(Problem::from(*dataset->question()));
    });
    connect(&workspace.builder, &ModelBuilder::changed, this, &MainWindow::updateState);
    connect(&m_files, &FileCommands::evaluationWanted, m_commands.evaluate, &QAction::trigger);
    connect(m_recent, &RecentFiles::chosen, &m_files, &FileCommands::openModel);
    updatePages();
    updateState();
}

MainWindow::~MainWindow()
{
    delete m_workbench; // before the commands that its panels refer to
}

void MainWindow::createPages()
{
    auto* start = new StartPage(m_commands, *findChild<QAction*>("tryDemo"), *m_recent);
    connect(start, &StartPage::nameEntered, &m_files, &FileCommands::importModel);
    m_pages = new QStackedWidget;
    m_pages->addWidget(start);
    m_pages->addWidget(m_workbench);

    setCentralWidget(new QWidget);
    auto* layout = new QVBoxLayout(centralWidget());
    layout->setContentsMargins(4, 0, 4, 0);
    layout->addWidget(m_pages);
    start->setFocus();

    const auto confirm = [this](const Document::Callback& proceed) {
        m_files.confirmDiscard(Departure::OtherProject, proceed);
    };
    m_notices = new NoticeStack({createRecoveryBar(m_workspace, confirm),
                                 createSourceBar(m_workspace, [this] { m_files.reload(); }),
                                 new NoticeBar(m_workspace)},
                                *centralWidget());

    QList<QAction*> panels;
    for (const PanelType& type : allPanels()) {
        panels.append(new QAction(icon(type.iconName), type.title, this));
        connect(panels.back(), &QAction::triggered, this, [this, &type] { reveal(type.id); });
    }
    m_palette =
        new CommandPalette(m_workspace.document, m_workspace.selection, *menuBar(), panels, this);
    connect(m_palette, &CommandPalette::moduleChosen, this, [this] { reveal("modules"); });
}

void MainWindow::reveal(const QString& panel)
{
    m_pages->setCurrentWidget(m_workbench);
    updateState();
    m_workbench->reveal(panel);
    m_workbench->dock(panel).takeFocus();
}

void MainWindow::showNotices()
{
    if (m_workbench->isVisible()) {
        reveal("notices");
        return;
    }
    auto* dialog = new QDialog(this);
    const PanelType& type = m_workbench->dock("notices").type();
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(type.title);
    (new QVBoxLayout(dialog))->addWidget(type.create(m_workspace, m_commands));
    dialog->resize(size() / 2);
    dialog->open();
}

void MainWindow::askForStep(const Transform& transform)
{
    if (m_transformDialog)
        m_transformDialog->reject();
    m_transformDialog =
        new TransformDialog(transform, m_workspace.document, m_workspace.data, m_workspace.draft,
                            m_workspace.selection.selector(), this);
    // At the right, to leave the tree in view.
    const int margin = 2 * fontMetrics().height();
    m_transformDialog->move(m_pages->mapToGlobal(
        QPoint(m_pages->width() - m_transformDialog->width() - margin, margin)));
    m_transformDialog->show();
    m_transformDialog->activateWindow();
}

void MainWindow::showResults()
{
    const auto showsRun = [](const Dock* dock) {
        return dock->isInFront() && dock->type().need == PanelType::Need::Run;
    };
    if (!m_workbench->isVisible() || std::ranges::none_of(m_workbench->docks(), showsRun))
        reveal("matrix");
}

void MainWindow::focusNext(int by)
{
    // A question must not be a dozen panels away.
    if (!m_notices->isAncestorOf(QApplication::focusWidget()) && m_notices->takeFocusOnce())
        return;
    if (m_workbench->isVisible())
        m_workbench->focusNextDock(by);
    else
        m_pages->currentWidget()->setFocus();
}

void MainWindow::updateState()
{
    const Document& document = m_workspace.document;
    const Snapshot& network = document.network();
    // An edit made while another model loads would be lost with this one.
    const bool isEditable = network && !document.isOpening();
    // First, or a button that is disabled below would pass the focus on to the toolbar.
    if (document.isOpening())
        m_workbench->setLocked(true);
    const ModelBuilder& builder = m_workspace.builder;
    const bool mayRunSoon = builder.isRunning() || !builder.recognition().candidates.empty();
    const auto isMet = [&](Needs needs) {
        if (needs == Needs::Weights)
            return builder.applies();
        return needs == Needs::Model || network->isRunnable()
            || (needs == Needs::ForwardSoon && mayRunSoon);
    };
    for (const auto& [action, needs] : m_conditional)
        action->setEnabled(isEditable && isMet(needs));
    const bool showsWorkbench = m_pages->currentWidget() == m_workbench;
    for (QAction* action : m_workbenchActions)
        action->setEnabled(showsWorkbench);
    m_tools->setVisible(showsWorkbench);
    m_workbench->setLocked(document.isOpening());
    updateUndo();

    const QString& project = m_workspace.project.path();
    QString name = !project.isEmpty() ? QFileInfo(project).fileName()
        : network                     ? fromPath(network->origin().fileName())
                                      : QString();
    name.replace("[*]", "[*][*]"); // which Qt shows as it was
    setWindowTitle(name.isEmpty() ? "Moduscope[*]" : name + "[*] – Moduscope");
    setWindowModified(m_workspace.project.unsavedWork().canBeSaved());
    // No file dialog should start in a temporary folder.
    setWindowFilePath(network && !m_workspace.showsTemporaryModel()
                          ? QDir::cleanPath(fromPath(network->origin().path))
                          : QString());
}

void MainWindow::updateUndo()
{
    const auto name = [this](QAction& action, const QString& verb, const QString& step,
                             bool isPossible) {
        const QString brief =
            fontMetrics().elidedText(step, Qt::ElideRight, 50 * fontMetrics().averageCharWidth());
        action.setEnabled(isPossible && !m_workspace.document.isOpening());
        action.setText((verb + ' ' + QString(brief).replace('&', "&&")).trimmed());
        action.setToolTip(plainToolTip((action.iconText() + ' ' + brief).trimmed()));
    };
    const QUndoStack& stack = m_workspace.document.undoStack();
    name(*m_undo, tr("&Undo"), stack.undoText(), stack.canUndo());
    name(*m_redo, tr("&Redo"), stack.redoText(), stack.canRedo());
}

void MainWindow::updatePages()
{
    const RunPtr& run = m_workspace.evaluator.result();
    if (run && !run->network && run != m_lastShown.lock()) {
        if (!m_workspace.document.network())
            m_workbench->switchTo("evaluate");
        showResults();
    }
    m_lastShown = run;
    const bool wasShown = m_workbench->isVisible();
    m_pages->setCurrentIndex(m_workspace.document.network() || run ? 1 : 0);
    updateState();
    if (!wasShown && m_workbench->isVisible())
        m_workbench->takeFocus();
}

void MainWindow::useSettings()
{
    m_usesSettings = true;
    applyPreferences(Preferences::stored(), m_workspace.data, m_workspace.evaluator);
    restoreGeometry(settings().value("layout/window").toByteArray());
    m_workbench->restoreArrangements();
}

void MainWindow::closeEvent(QCloseEvent* event)
{
    if (m_mayClose || m_workspace.project.unsavedWork().isEmpty()) {
        if (m_usesSettings) {
            settings().setValue("layout/window", saveGeometry());
            m_workbench->storeArrangements();
        }
        emit closed();
        return;
    }
    event->ignore();
    m_files.confirmDiscard(Departure::Quit, [this] {
        m_mayClose = true;
        close();
    });
}

void MainWindow::quit(const QList<const MainWindow*>& agreed)
{
    QList<MainWindow*> windows;
    for (QWidget* widget : QApplication::topLevelWidgets()) {
        if (auto* window = qobject_cast<MainWindow*>(widget); window && window->isVisible())
            windows.append(window);
    }
    // None closes before all may.
    for (MainWindow* window : windows) {
        if (!agreed.contains(window) && !window->m_workspace.project.unsavedWork().isEmpty()) {
            window->m_files.confirmDiscard(Departure::Quit, [agreed, window] {
                quit(agreed + QList<const MainWindow*>{window});
            });
            return;
        }
    }
    for (MainWindow* window : windows) {
        window->m_mayClose = true;
        window->close();
    }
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
