#pragma once

#include <QWidget>

namespace moduscope {

/// Lays the window's latest notices over the bottom right corner of a widget, so that they move
/// nothing in it.
class NoticeStack : public QWidget {
    Q_OBJECT
public:
    NoticeStack(const QWidgetList& notices, QWidget& over);

    /// Gives the keyboard to the notices, unless they have had it since they last changed.
    bool takeFocusOnce();

protected:
    bool event(QEvent* event) override;
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void place();

    bool m_isSeen = false;
};

} // namespace moduscope
