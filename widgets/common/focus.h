#pragma once

class QWidget;

namespace moduscope {

/// As QWidget::setEnabled(), but the focus goes to the parent. Qt would give it to the next
/// control, where a second press of Space could do harm.
void setEnabledGently(QWidget& control, bool isEnabled);

/// Gives the keyboard to the widget's focus proxy, or else to the first control in it that Tab
/// reaches. False if it has none.
bool focusFirstIn(QWidget& widget);

/// Moves the controls within `late` to right after `before` in the order of the Tab key. Those that
/// are made after their window would otherwise come last.
void insertIntoTabOrder(QWidget& before, const QWidget& late);

} // namespace moduscope
