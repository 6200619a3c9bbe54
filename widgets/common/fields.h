#pragma once

#include "widgets/common/file_dialogs.h"

class QLineEdit;
class QPushButton;

namespace moduscope {

/// A line edit that takes text of any length.
QLineEdit* newField(const char* name, const QString& placeholder = {});

QPushButton* newButton(const char* name, const QString& text, const QString& toolTip = {});

/// A row of a line edit and a button that fills it from a file dialog. `ask` opens that dialog.
QWidget* withBrowseButton(QLineEdit* field, const std::function<void(const PathCallback&)>& ask);

/// What was typed, with a leading `~` replaced as a shell would.
QString pathIn(const QLineEdit& field);

} // namespace moduscope
