#include "tests/qt/drivers/window_driver.h"

#include "model/document/convert.h"
#include "widgets/common/banner.h"
#include "widgets/panels/map/parameter_map.h"
#include "widgets/panels/modules/module_tree_model.h"
#include "widgets/panels/modules/module_tree_view.h"
#include "widgets/shell/workbench.h"

#include <QPainter>
#include <QSignalSpy>
#include <QTabBar>
#include <QTabWidget>
#include <QTableView>
#include <QTreeWidget>
#include <QtWidgets>

namespace moduscope::test {
namespace {

QString withoutMnemonic(QString text)
{
    return text.remove('&').remove("…");
}

QAction* actionOf(const QWidget& menu, const QString& text)
{
    for (QAction* action : menu.actions()) {
        if (withoutMnemonic(action->text()) == text)
            return action;
    }
    fail("no menu item ", text.toStdString());
}

template <typename Button> void clickLabelled(const QWidget* parent, const QString& text)
{
    for (Button* button : parent != nullptr ? parent->findChildren<Button*>() : QList<Button*>()) {
        if (withoutMnemonic(button->text()) == text && button->isVisible() && button->isEnabled()) {
            QTest::mouseClick(button, Qt::LeftButton);
            return;
        }
    }
    fail("no usable button ", text.toStdString());
}

} // namespace

WindowDriver::WindowDriver()
{
    window.resize(MainWindow::preferredSize);
    window.show();
    wait();
}

void WindowDriver::makePanels() const
{
    for (const Dock* dock : window.workbench().docks())
        dock->gate().panel();
}

void WindowDriver::bringForward(const QWidget& widget) const
{
    for (const Dock* dock : window.workbench().docks()) {
        if (dock->isAncestorOf(&widget) && !dock->gate().isVisible()) {
            window.workbench().reveal(dock->type().id);
            QCoreApplication::processEvents();
        }
    }
}

void WindowDriver::run(const QString& command)
{
    press(Qt::CTRL | Qt::Key_K);
    QTest::keyClicks(QApplication::focusWidget(), command);
    if (const QTreeWidgetItem* first = window.findChild<QTreeWidget*>("paletteList")->currentItem();
        first == nullptr || !first->text(0).startsWith(command))
        fail("the palette does not offer ", command.toStdString());
    press(Qt::Key_Return);
}

void WindowDriver::showPanel(const QString& title)
{
    run(title);
    if (window.workbench().currentDock().windowTitle() != title)
        fail(title.toStdString(), " did not get the keyboard");
}

void WindowDriver::waitForDraft()
{
    while (workspace.draft.isPending() || workspace.draft.outputs().isRunning()) {
        if (!QSignalSpy(&workspace.draft, &StepDraft::changed).wait(60'000))
            fail("the draft did not end");
    }
    wait();
}

void WindowDriver::wait()
{
    // A panel that comes to the front may start jobs of its own.
    do {
        if (!settle(workspace))
            fail("the jobs did not end");
    } while (!workspace.jobs.isIdle());
    QWidget* front = dialog() != nullptr ? static_cast<QWidget*>(dialog()) : &window;
    if (!front->isVisible())
        return;
    front->activateWindow(); // what a window manager does; shortcuts need it
    QCoreApplication::processEvents();
    if (!QTest::qWaitForWindowActive(front))
        fail("the window did not become active");
}

void WindowDriver::press(const QKeySequence& keys)
{
    QWidget* focused = QApplication::focusWidget();
    QTest::keySequence(focused != nullptr ? focused : &window, keys);
    wait();
}

void WindowDriver::click(const QString& buttonName) const
{
    auto& button = reach<QAbstractButton>(buttonName);
    if (!button.isVisible() || !button.isEnabled())
        fail(buttonName.toStdString(), " cannot be clicked");
    QTest::mouseClick(&button, Qt::LeftButton, {}, QPoint(8, button.height() / 2));
}

void WindowDriver::clickTool(const QString& text) const
{
    clickLabelled<QToolButton>(&find<QToolBar>(), text);
}

void WindowDriver::chooseFromMenu(const QString& menu, const QString& item)
{
    QMenuBar* bar = window.menuBar();
    QAction* title = actionOf(*bar, menu);
    QTest::mouseClick(bar, Qt::LeftButton, {}, bar->actionGeometry(title).center());
    QMenu* popup = title->menu();
    if (!QTest::qWaitForWindowExposed(popup))
        fail("the menu did not open");
    QTest::mouseClick(popup, Qt::LeftButton, {},
                      popup->actionGeometry(actionOf(*popup, item)).center());
    wait();
}

void WindowDriver::doubleClick(QWidget& widget, QPoint position)
{
    bringForward(widget);
    // Through the window, so that the widget also gets the first click.
    QTest::mouseDClick(window.windowHandle(), Qt::LeftButton, {}, widget.mapTo(&window, position));
    wait();
}

void WindowDriver::clickBox(QAbstractItemView& view, const QModelIndex& index)
{
    bringForward(view);
    view.scrollTo(index);
    const QRect item = view.visualRect(index);
    view.setFocus();
    QTest::mouseClick(view.viewport(), Qt::LeftButton, {}, {item.left() + 9, item.center().y()});
    wait();
}

void WindowDriver::drop(const QStringList& paths)
{
    QList<QUrl> urls;
    for (const QString& path : paths)
        urls.append(QUrl::fromLocalFile(path));
    QMimeData mime;
    mime.setUrls(urls);
    const QPoint at = window.rect().center();
    QDragEnterEvent enter(at, Qt::CopyAction, &mime, Qt::LeftButton, {});
    QApplication::sendEvent(window.windowHandle(), &enter);
    QDropEvent release(at, Qt::CopyAction, &mime, Qt::LeftButton, {});
    QApplication::sendEvent(window.windowHandle(), &release);
    wait();
}

QDialog* WindowDriver::dialog()
{
    if (QWidget* modal = QApplication::activeModalWidget())
        return qobject_cast<QDialog*>(modal);
    for (QWidget* widget : QApplication::topLevelWidgets()) {
        if (auto* other = qobject_cast<QDialog*>(widget); other != nullptr && other->isVisible())
            return other;
    }
    return nullptr;
}

void WindowDriver::replaceText(QWidget& field, const QString& text)
{
    QTest::keySequence(&field, QKeySequence::SelectAll);
    QTest::keyClick(&field, Qt::Key_Backspace);
    QTest::keyClicks(&field, text);
}

void WindowDriver::answerFileDialog(const QString& path)
{
    wait();
    auto* field = dialog() != nullptr ? dialog()->findChild<QLineEdit*>("fileNameEdit") : nullptr;
    if (field == nullptr)
        fail("no file dialog is open");
    field->setCompleter(nullptr); // its popup would come and go as the folder is listed
    // Pasted, because typing selects any folder in view that a part of the path names.
    QGuiApplication::clipboard()->setText(path);
    QTest::keySequence(field, QKeySequence::SelectAll);
    QTest::keySequence(field, QKeySequence::Paste);
    QTest::keyClick(field, Qt::Key_Return);
    wait();
}

void WindowDriver::answerExportDialog(const QString& path)
{
    replaceText(find<QLineEdit>("target"), path);
    clickInDialog("Export");
}

void WindowDriver::clickInDialog(const QString& text)
{
    clickLabelled<QPushButton>(dialog(), text);
    wait();
}

void WindowDriver::answer(const QString& text)
{
    clickLabelled<QPushButton>(&window, text);
    wait();
}

void WindowDriver::open(const QString& path)
{
    press(QKeySequence::Open);
    answerFileDialog(path);
}

ModuleTreeView& WindowDriver::tree() const
{
    return find<ModuleTreeView>();
}

QModelIndex WindowDriver::row(const QString& path) const
{
    const QAbstractItemModel* model = tree().model();
    return model
        ->match(model->index(0, 0), ModuleTreeModel::KeyRole, path, 1,
                Qt::MatchFixedString | Qt::MatchRecursive)
        .value(0);
}

void WindowDriver::clickRow(const QString& path, Qt::KeyboardModifiers modifiers)
{
    bringForward(tree());
    tree().scrollTo(row(path));
    const QRect cell =
        tree().visualRect(row(path).siblingAtColumn(ModuleTreeModel::ParametersColumn));
    QTest::mouseClick(tree().viewport(), Qt::LeftButton, modifiers, cell.center());
    wait();
}

void WindowDriver::clickCheckBox(const QString& path)
{
    bringForward(tree());
    tree().scrollTo(row(path));
    QTest::mouseClick(tree().viewport(), Qt::LeftButton, {},
                      tree().checkBoxRect(row(path)).center());
    wait();
}

QString WindowDriver::ticks(const QStringList& paths) const
{
    QString result;
    for (const QString& path : paths) {
        const QVariant state = row(path).data(Qt::CheckStateRole);
        result += state.isValid() ? "-~x"[state.toInt()] : ' ';
    }
    return result;
}

void WindowDriver::clickTab(const QString& tabsName, const QString& title)
{
    QTabBar* bar = reach<QTabWidget>(tabsName).tabBar();
    for (int tab = 0; tab < bar->count(); ++tab) {
        if (bar->tabText(tab).startsWith(title)) {
            QTest::mouseClick(bar, Qt::LeftButton, {}, bar->tabRect(tab).center());
            wait();
            return;
        }
    }
    fail("no tab ", title.toStdString());
}

void WindowDriver::clickCell(const QString& tableName, qsizetype row)
{
    auto& table = reach<QTableView>(tableName);
    const QModelIndex cell = table.model()->index(int(row), 0);
    if (!table.isVisible() || !cell.isValid())
        fail("no row ", row, " to click in ", tableName.toStdString());
    table.scrollTo(cell);
    QTest::mouseClick(table.viewport(), Qt::LeftButton, {}, table.visualRect(cell).center());
    wait();
}

QStringList WindowDriver::cells(const QString& tableName, int column) const
{
    const auto& table = reach<QTableView>(tableName);
    QStringList texts;
    for (int row = 0; table.isVisible() && row < table.model()->rowCount(); ++row)
        texts.append(table.model()->index(row, column).data().toString());
    return texts;
}

const Icicle::Cell& WindowDriver::cellOf(const QString& name) const
{
    const auto& map = reach<ParameterMap>();
    const Outline& outline = map.breakdown()->network()->outline();
    for (const Icicle::Cell& cell : map.icicle().cells()) {
        const Part& part = cell.part;
        if (toQt(part.name ? outline.tensorNames()[*part.name].name
                           : outline.nodes()[part.node].path)
            == name)
            return cell;
    }
    fail("no cell ", name.toStdString());
}

void WindowDriver::photograph(const QString& name)
{
    const QString folder = qEnvironmentVariable("MODUSCOPE_SCREENSHOTS");
    if (folder.isEmpty())
        return;
    window.repaint(); // which has the samples in view read
    QTest::qWait(100);
    wait();
    QPixmap picture = window.grab();
    if (QDialog* front = dialog()) {
        QPainter painter(&picture);
        const QRect place(front->geometry().topLeft() - window.geometry().topLeft(), front->size());
        painter.drawPixmap(place, front->grab());
        painter.setPen(front->palette().dark().color());
        painter.drawRect(place);
    }
    if (!picture.save(folder + '/' + name + ".png"))
        fail("cannot write into ", folder.toStdString());
}

QString WindowDriver::steps() const
{
    QStringList texts;
    for (const Step& step : workspace.document.recipe())
        texts.append(toQt(describe(step)));
    return texts.join("; ");
}

QString WindowDriver::label(const QString& name) const
{
    return find<QLabel>(name).text();
}

QString WindowDriver::banner() const
{
    return find<Banner>("banner").text();
}

} // namespace moduscope::test
