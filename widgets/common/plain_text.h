#pragma once

#include "model/document/short_count.h"

#include <QLabel>

namespace moduscope {

// Qt guesses whether a text is HTML. Names from users' files must never be taken for it.

/// A label that wraps, can be copied from, and shows its text as it is.
QLabel* plainLabel(const QString& text = {}, QWidget* parent = nullptr);

/// A plain, centred, dimmed label that tells what to do with an empty panel.
QLabel* hintLabel(const QString& text = {}, QWidget* parent = nullptr);

/// A plain label in bold, on one line.
QLabel* headingLabel(const QString& text = {}, double scale = 1);

QString plainToolTip(const QString& text);

} // namespace moduscope
