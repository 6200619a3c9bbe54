#pragma once

#include <QObject>

class QMainWindow;

namespace moduscope {

/// Lets a window's shortcuts work while a text field in it has the keyboard, where Qt would take
/// Ctrl+E and Ctrl+Z for editing. A field keeps Undo only while it has typing that is not entered
/// yet.
class ShortcutGuard : public QObject {
    Q_OBJECT
public:
    explicit ShortcutGuard(QMainWindow& window);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    QMainWindow& m_window;
};

} // namespace moduscope
