#pragma once

#include "widgets/common/file_dialogs.h"

class QLineEdit;
class QPushButton;
class QAction;
class QToolButton;
class QFormLayout;

namespace moduscope {

/// A line edit that takes text of any length.
QLineEdit* newField(const char* name, const QString& placeholder = {});

QPushButton* newButton(const char* name, const QString& text, const QString& toolTip = {});

/// A button that triggers an action, has its short text, and is enabled while it is.
QPushButton* buttonFor(QAction& action);
/// A flat button with just the action's icon.
QToolButton* iconButtonFor(QAction& action);

/// A row of a line edit and a button that fills it from a file dialog. `ask` opens that dialog.
QWidget* withBrowseButton(QLineEdit* field, const std::function<void(const PathCallback&)>& ask);

/// Adds a row to `form` that opens to show a form of rare options, and returns that.
QFormLayout* addAdvanced(QFormLayout& form, bool isOpen = false);

/// What was typed, with a leading `~` replaced as a shell would.
QString pathIn(const QLineEdit& field);

} // namespace moduscope
