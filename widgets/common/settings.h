#pragma once

#include <QSettings>

class QWidget;

namespace moduscope {

/// What is remembered from one start to the next.
QSettings settings();

// A window's place and size, and the sizes of its splitters that have names.
void storeLayout(const QWidget& window);
void restoreLayout(QWidget& window);

} // namespace moduscope
