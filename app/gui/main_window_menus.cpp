// The part of MainWindow that makes its menus and its tool bar.

#include "app/gui/main_window.h"

#include "widgets/common/icons.h"
#include "widgets/dialogs/data_settings_dialog.h"
#include "widgets/dialogs/preferences_dialog.h"
#include "widgets/panels/modules/tree_panel.h"
#include "widgets/panels/weights/weights_panel.h"
#include "widgets/shell/command_palette.h"
#include "widgets/shell/manual_window.h"
#include "widgets/shell/preset_menu.h"
#include "widgets/shell/recent_files.h"
#include "widgets/shell/run_picker.h"
#include "widgets/shell/save_menu.h"
#include "widgets/shell/transform_menu.h"
#include "widgets/shell/workbench.h"

#include <QActionGroup>
#include <QApplication>
#include <QClipboard>
#include <QMenuBar>
#include <QMessageBox>
#include <QToolBar>
#include <QToolButton>

namespace moduscope {

QAction* MainWindow::addCommand(QMenu& menu, Needs needs, const char* name, const QString& text,
                                const char* iconName, const QKeySequence& shortcut,
                                const std::function<void()>& trigger)
{
    QAction* action = menu.addAction(text, shortcut, this, trigger);
    action->setObjectName(name);
    action->setIconText(QString(text).remove('&'));
    if (iconName != nullptr)
        action->setIcon(icon(iconName));
    if (needs != Needs::Nothing)
        m_conditional.append({action, needs});
    return action;
}

void MainWindow::createFileMenu()
{
    using enum Needs;
    QMenu& file = *menuBar()->addMenu(tr("&File"));
    addCommand(file, Nothing, "newWindow", tr("New &Window"), "window-plus", QKeySequence::New,
               [this] { emit newWindowRequested(); });
    file.addSeparator();
    m_commands.open = addCommand(file, Nothing, "open", tr("&Open…"), "folder2-open",
                                 QKeySequence::Open, [this] { m_files.chooseModel(); });
    m_commands.open->setIconText(tr("Open a model…"));
    file.addMenu(m_recent->createMenu(this));
    addCommand(file, Nothing, "openModelFolder", tr("Open model fo&lder…"), nullptr, {},
               [this] { m_files.chooseModelFolder(); });
    m_commands.import = addCommand(file, Nothing, "import", tr("&Import…"), "cloud-download",
                                   Qt::CTRL | Qt::Key_I, [this] { m_files.importModel(); });
    addCommand(file, Nothing, "tryDemo", tr("Open the &demo"), "stars", {}, [this] {
        m_files.openDemo([this] { m_workbench->switchTo("evaluate"); });
    })->setIconText(tr("Try the demo"));
    m_commands.openPredictions =
        addCommand(file, Nothing, "reviewPredictions", tr("Open &predictions…"),
                   "file-earmark-spreadsheet", {}, [this] { m_files.choosePredictions(); });

    file.addSeparator();
    m_commands.openImages = addCommand(file, ForwardSoon, "chooseFolder", tr("Open image &folder…"),
                                       "images", {}, [this] { m_files.chooseImageFolder(); });
    m_commands.openData =
        addCommand(file, ForwardSoon, "chooseFile", tr("Open da&ta file…"), "database",
                   Qt::CTRL | Qt::Key_D, [this] { m_files.chooseDataFile(); });
    m_commands.openInput = addCommand(file, Forward, "chooseInput", tr("Open one input…"), "image",
                                      {}, [this] { m_files.chooseInput(); });
    m_commands.dataSettings =
        addCommand(file, Forward, "dataSettings", tr("Data settin&gs…"), nullptr, {},
                   [this] { (new DataSettingsDialog(m_workspace.data, this))->open(); });

    file.addSeparator();
    addCommand(file, Model, "reload", tr("Reload the &model"), nullptr, Qt::CTRL | Qt::Key_R,
               [this] { m_files.reload(); });
    m_commands.architecture =
        addCommand(file, Weights, "architecture", tr("Choose the architecture…"), nullptr, {},
                   [this] { m_files.chooseArchitecture(); });
    addCommand(file, Model, "loadWeights", tr("Load weig&hts…"), nullptr, Qt::CTRL | Qt::Key_L,
               [this] { m_files.loadWeights(); });
    m_commands.compareWeights =
        addCommand(file, Model, "compare", tr("&Compare with…"), nullptr, {}, [this] {
            reveal("weights");
            static_cast<WeightsPanel*>(m_workbench->dock("weights").gate().panel())
                ->showComparison();
            m_files.compareWeights();
        });
    m_commands.applyRecipe = addCommand(file, Model, "applyRecipe", tr("&Apply recipe…"), nullptr,
                                        {}, [this] { m_files.applyRecipe(); });

    file.addSeparator();
    addCommand(file, Model, "saveProject", tr("&Save project"), "save", QKeySequence::Save,
               [this] { m_files.saveProject(); });
    addCommand(file, Model, "saveProjectAs", tr("Sa&ve project as…"), nullptr,
               Qt::CTRL | Qt::SHIFT | Qt::Key_S, [this] { m_files.saveProjectAs(); });
    m_commands.saveRecipe = addCommand(file, Model, "saveRecipe", tr("Save &recipe…"), nullptr, {},
                                       [this] { m_files.saveRecipe(); });
    m_commands.results = new SaveMenu(m_workspace, this);
    file.addMenu(m_commands.results);
    addCommand(file, Model, "export", tr("&Export…"), "box-arrow-up", Qt::CTRL | Qt::Key_E,
               [this] { m_files.exportModel(); });

    file.addSeparator();
    addCommand(file, Nothing, "closeWindow", tr("Close window"), nullptr, Qt::CTRL | Qt::Key_W,
               [this] { close(); });
    addCommand(file, Nothing, "quit", tr("&Quit"), nullptr, Qt::CTRL | Qt::Key_Q, [] { quit({}); });
}

void MainWindow::createEditMenu()
{
    using enum Needs;
    QMenu& edit = *menuBar()->addMenu(tr("&Edit"));
    m_undo = addCommand(edit, Nothing, "undo", tr("&Undo"), "arrow-counterclockwise",
                        QKeySequence::Undo, [this] { m_workspace.document.undo(); });
    m_redo = addCommand(edit, Nothing, "redo", tr("&Redo"), "arrow-clockwise", {},
                        [this] { m_workspace.document.redo(); });
    m_redo->setShortcuts({Qt::CTRL | Qt::SHIFT | Qt::Key_Z, Qt::CTRL | Qt::Key_Y});
    edit.addSeparator();
    QMenu& copy = *edit.addMenu(tr("C&opy as"));
    copy.setObjectName("copyMenu");
    const auto addCopy = [&](const char* name, const QString& text, Code code,
                             const QString& done) {
        addCommand(copy, Model, name, text, nullptr, {}, [this, code, done] {
            m_workspace.document.writeCode(
                code, [&reporter = m_workspace.reporter, done](const QString& written) {
                    QApplication::clipboard()->setText(written);
                    emit reporter.done(done, {});
                });
        });
    };
    addCopy("copyPlan", tr("&Plan"), Code::Plan, tr("Copied the plan. Call its apply(model)."));
    addCopy("copyExpressions", tr("&Regular expressions"), Code::Expressions,
            tr("Copied regular expressions that match the trainable parameters."));
    addCopy("copyLoraConfig", tr("&LoraConfig"), Code::LoraConfig, tr("Copied the LoraConfig."));
    addCommand(edit, Model, "find", tr("&Filter the tree"), "funnel", QKeySequence::Find, [this] {
        reveal("modules");
        static_cast<TreePanel*>(m_workbench->dock("modules").gate().panel())->focusFilter();
    });
    QAction* search = addCommand(edit, Nothing, "palette", tr("&Command palette…"), "search",
                                 Qt::CTRL | Qt::Key_K, [this] { m_palette->open(); });
    search->setIconText(tr("Ctrl+K"));
    search->setToolTip(tr("Find any command, panel or module"));
    search->setProperty("unlisted", true);
    edit.addSeparator();
    addCommand(
        edit, Nothing, "preferences", tr("&Preferences…"), "gear", Qt::CTRL | Qt::Key_Comma,
        [this] { (new PreferencesDialog(m_workspace.data, m_workspace.evaluator, this))->open(); });

    m_commands.presets = new PresetMenu(m_workspace, this);
    menuBar()->addMenu(m_commands.presets);
    auto* transforms = new TransformMenu(m_workspace.document, this);
    connect(transforms, &TransformMenu::chosen, this, &MainWindow::askForStep);
    m_commands.transforms = transforms;
    menuBar()->addMenu(transforms);
}

void MainWindow::createViewMenu()
{
    using enum Needs;
    QMenu& view = *menuBar()->addMenu(tr("&View"));
    auto* layouts = new QActionGroup(this);
    for (const Layout& layout : allLayouts()) {
        const QKeySequence shortcut = Qt::CTRL | Qt::Key(Qt::Key_1 + layouts->actions().size());
        QAction* action =
            view.addAction(icon(layout.iconName), tr("%1 layout").arg(layout.title), shortcut, this,
                           [this, &layout] { m_workbench->switchTo(layout.id); });
        action->setObjectName(layout.id + "Layout");
        action->setIconText(layout.title);
        action->setToolTip(
            tr("%1 (%2)").arg(action->text(), shortcut.toString(QKeySequence::NativeText)));
        action->setCheckable(true);
        layouts->addAction(action);
        const auto follow = [this, action, &layout] {
            action->setChecked(&m_workbench->currentLayout() == &layout);
        };
        connect(m_workbench, &Workbench::layoutSwitched, action, follow);
        follow();
    }
    addCommand(view, Nothing, "resetLayout", tr("Re&set this layout"), nullptr, {},
               [this] { m_workbench->resetLayout(); });
    view.addSeparator();
    createPanelsMenu(view);
    addCommand(view, Nothing, "fillWindow", tr("Fill the &window with this panel"),
               "arrows-angle-expand", Qt::Key_F9,
               [this] { m_workbench->toggleFilling(m_workbench->currentDock()); });
    addCommand(view, Nothing, "floatPanel", tr("&Float or dock this panel"), "window-stack", {},
               [this] {
                   Dock& dock = m_workbench->currentDock();
                   dock.setFloating(!dock.isFloating());
                   dock.takeFocus();
               });
    addCommand(view, Nothing, "closePanel", tr("&Close this panel"), nullptr, {},
               [this] { m_workbench->currentDock().close(); });
    m_workbenchActions = view.actions();
    addCommand(view, Nothing, "nextPanel", tr("Go to the &next panel"), nullptr, Qt::Key_F6,
               [this] { focusNext(1); });
    addCommand(view, Nothing, "previousPanel", tr("Go to the pre&vious panel"), nullptr,
               Qt::SHIFT | Qt::Key_F6, [this] { focusNext(-1); });

    view.addSeparator();
    m_commands.previousSample =
        addCommand(view, Forward, "previousSample", tr("Previous sample"), "chevron-left",
                   Qt::ALT | Qt::Key_Left, [this] { m_workspace.review.step(-1); });
    m_commands.nextSample =
        addCommand(view, Forward, "nextSample", tr("Next sample"), "chevron-right",
                   Qt::ALT | Qt::Key_Right, [this] { m_workspace.review.step(1); });
    const auto addExplanation = [&](auto& source, const char* name, const QString& text,
                                    const char* iconName, const QKeySequence& shortcut,
                                    const QString& toolTip) {
        QAction* action =
            addCommand(view, Nothing, name, text, iconName, shortcut, [this, &source] {
                source.setOn(!source.isOn());
                m_workbench->reveal(
                    m_workspace.data.source() == DataSource::Source::Prompt ? "prompt" : "sample");
            });
        action->setToolTip(tr("%1 (%2)").arg(toolTip, shortcut.toString(QKeySequence::NativeText)));
        action->setCheckable(true);
        const auto follow = [action, &source] {
            action->setChecked(source.isOn());
            action->setEnabled(source.isAvailable());
        };
        connect(&source, &AnalysisBase::changed, this, follow);
        connect(&m_workspace.preview, &Preview::resultChanged, this, follow);
        follow();
        return action;
    };
    m_commands.gradCam =
        addExplanation(m_workspace.saliency, "gradCam", tr("&Grad-CAM"), "fire",
                       Qt::CTRL | Qt::Key_G, tr("Show where the last convolutional block looks"));
    m_commands.wordSaliency = addExplanation(
        m_workspace.wordSaliency, "wordSaliency", tr("Which words &mattered"), "fire",
        Qt::CTRL | Qt::SHIFT | Qt::Key_G, tr("Highlight the tokens by their integrated gradients"));
    QAction* reshapes = view.addAction(tr("Show &reshapes"), &m_workspace.selection,
                                       &ModuleSelection::setShowsReshapes);
    reshapes->setCheckable(true);
}

void MainWindow::createPanelsMenu(QMenu& view)
{
    QMenu* panels = view.addMenu(tr("&Panels"));
    // The palette offers to show each instead.
    panels->menuAction()->setProperty("unlisted", true);
    for (Dock* dock : m_workbench->docks()) {
        QAction* action = panels->addAction(dock->windowTitle(), this, [this, dock](bool opens) {
            if (opens) {
                m_workbench->open(*dock);
                dock->takeFocus();
            } else {
                dock->close();
            }
        });
        action->setCheckable(true);
        connect(panels, &QMenu::aboutToShow, action,
                [action, dock] { action->setChecked(!dock->isHidden()); });
    }
}

void MainWindow::createRunMenu()
{
    QMenu& run = *menuBar()->addMenu(tr("&Run"));
    m_commands.evaluate =
        addCommand(run, Needs::Model, "evaluate", tr("&Evaluate"), "play-fill", Qt::Key_F5, [this] {
            showResults(); // which say what to do if there is no data yet
            m_workspace.evaluator.start();
        });
    QAction* live = addCommand(run, Needs::Forward, "liveAction", tr("&Live"), nullptr,
                               Qt::SHIFT | Qt::Key_F5, [this] {
                                   m_workspace.live.setOn(!m_workspace.live.isOn());
                                   if (m_workspace.live.isOn())
                                       showResults();
                               });
    live->setCheckable(true);
    connect(&m_workspace.live, &LiveEvaluation::switched, live,
            [this, live] { live->setChecked(m_workspace.live.isOn()); });
    addCommand(run, Needs::Forward, "probe", tr("&Probe the layers"), "bar-chart-steps", {},
               [this] {
                   reveal("probes");
                   m_workspace.studies.prober.start({});
               });
}

void MainWindow::createHelpMenu()
{
    QMenu& help = *menuBar()->addMenu(tr("&Help"));
    help.addAction(tr("&Help on this panel"), Qt::Key_F1, this, [this] {
        const QString heading = m_workbench->currentDock().type().title.toLower().replace(' ', '-');
        showManual(m_workbench->isVisible() ? "docs/reference/panels.md#" + heading
                                            : "docs/guides/open-a-model.md");
    });
    help.addAction(tr("&Tutorial"), this,
                   [this] { showManual("docs/guides/fine-tune-on-new-classes.md"); });
    help.addAction(tr("Layouts and &keys"), this,
                   [this] { showManual("docs/reference/window.md"); });
    help.addAction(tr("&Manual"), this, [this] { showManual(ManualWindow::contents); });
    help.addSeparator();
    help.addAction(tr("&About"), this, [this] {
        QMessageBox::about(this, tr("About Moduscope"),
                           tr("Moduscope %1, an inspector for PyTorch models.\n\nThis program uses "
                              "QCustomPlot and is therefore under the GPL, version 3 or later. The "
                              "icons are Bootstrap Icons, and the demo's data is Fashion-MNIST by "
                              "Zalando Research, both under the MIT licence.")
                               .arg(MODUSCOPE_VERSION));
    });
}

void MainWindow::createToolBar()
{
    m_tools = addToolBar(tr("Tools"));
    m_tools->setMovable(false);
    m_tools->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    const auto named = [this](const char* name) { return findChild<QAction*>(name); };
    const auto addButton = [this](QAction* action) {
        m_tools->addAction(action);
        return static_cast<QToolButton*>(m_tools->widgetForAction(action));
    };
    const auto addMenu = [&](const QString& title, const char* iconName,
                             const QList<QAction*>& actions) {
        auto* menu = new QMenu(title, this);
        menu->setIcon(icon(iconName));
        menu->addActions(actions);
        addButton(menu->menuAction())->setPopupMode(QToolButton::InstantPopup);
    };
    const auto addSpace = [this] {
        auto* space = new QWidget;
        space->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
        m_tools->addWidget(space);
    };

    addMenu(tr("Open"), "folder2-open",
            {m_commands.open, findChild<QMenu*>("recentMenu")->menuAction(),
             named("openModelFolder"), m_commands.import, m_commands.openPredictions});
    addMenu(tr("Data"), "database",
            {m_commands.openImages, m_commands.openData, m_commands.openInput,
             m_commands.dataSettings});
    addMenu(tr("Transform"), "magic", m_commands.transforms->actions());
    for (QAction* action : {m_undo, m_redo})
        addButton(action)->setToolButtonStyle(Qt::ToolButtonIconOnly);
    addSpace();
    for (const Layout& layout : allLayouts())
        addButton(findChild<QAction*>(layout.id + "Layout"))->setObjectName(layout.id + "Layout");
    addSpace();
    addButton(named("palette"));
    m_tools->addWidget(new RunPicker(m_workspace));
    addMenu(tr("Export"), "box-arrow-up",
            {named("export"), findChild<QMenu*>("copyMenu")->menuAction(), m_commands.saveRecipe,
             m_commands.results->menuAction(), named("saveProject")});

    // Its own action, as the icon on the accent needs another colour than the one in the menu.
    auto* evaluate = new QAction(icon("play-fill", QPalette::BrightText), tr("Evaluate"), this);
    evaluate->setToolTip(tr("Evaluate the model on the data (F5)"));
    connect(evaluate, &QAction::triggered, m_commands.evaluate, &QAction::trigger);
    m_conditional.append({evaluate, Needs::Model});
    QToolButton* button = addButton(evaluate);
    button->setObjectName("runEvaluation");
    button->setProperty("primary", true);
}

void MainWindow::showManual(const QString& page)
{
    if (m_manual == nullptr)
        m_manual = new ManualWindow(this);
    m_manual->showPage(page);
}

} // namespace moduscope
