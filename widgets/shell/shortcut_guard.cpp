#include "widgets/shell/shortcut_guard.h"

#include <QApplication>
#include <QDialog>
#include <QKeyEvent>
#include <QLineEdit>
#include <QMainWindow>
#include <QMenuBar>
#include <QPlainTextEdit>

#include <algorithm>

namespace moduscope {

namespace {

bool hasShortcut(const QWidget& menu, const QKeySequence& keys)
{
    return std::ranges::any_of(menu.actions(), [&keys](const QAction* action) {
        return action->menu() != nullptr ? hasShortcut(*action->menu(), keys)
                                         : action->shortcuts().contains(keys);
    });
}

} // namespace

ShortcutGuard::ShortcutGuard(QMainWindow& window)
    : QObject(&window)
    , m_window(window)
{
    connect(qApp, &QApplication::focusChanged, this, [this](QWidget* old, QWidget* now) {
        if (old != nullptr)
            old->removeEventFilter(this);
        // Up through floating docks, but not through dialogs.
        const QWidget* owner = now;
        while (owner != nullptr && owner != &m_window
               && qobject_cast<const QDialog*>(owner) == nullptr)
            owner = owner->parentWidget();
        if (owner == &m_window)
            now->installEventFilter(this);
    });
}

bool ShortcutGuard::eventFilter(QObject* watched, QEvent* event)
{
    if (event->type() != QEvent::ShortcutOverride && event->type() != QEvent::KeyPress
        && event->type() != QEvent::FocusIn)
        return false;
    auto* field = qobject_cast<QLineEdit*>(watched);
    const auto* key = event->type() == QEvent::FocusIn ? nullptr : static_cast<QKeyEvent*>(event);
    if (field != nullptr
        && (key == nullptr || key->key() == Qt::Key_Return || key->key() == Qt::Key_Enter))
        field->setModified(false);
    const auto* box = qobject_cast<QPlainTextEdit*>(watched);
    if (box != nullptr && key == nullptr)
        box->document()->setModified(false);
    if (event->type() != QEvent::ShortcutOverride
        || !hasShortcut(*m_window.menuBar(), key->keyCombination()))
        return false;
    // Swallowed but not accepted, the event leaves the key to the shortcut.
    const bool isTypedIn = (field != nullptr && field->isModified())
        || (box != nullptr && box->document()->isModified());
    return !(isTypedIn && key->matches(QKeySequence::Undo));
}

} // namespace moduscope
