#pragma once

#include "widgets/common/settings.h"

#include <QDialog>

class QComboBox;
class QFormLayout;

namespace moduscope {

class DataSource;
class Evaluator;

/// Makes them hold for a window, and Python for the whole program. The theme is left to setTheme().
void applyPreferences(const Preferences& preferences, DataSource& data, Evaluator& evaluator);

/// Edits the stored preferences. What is changed also applies to this window at once.
class PreferencesDialog : public QDialog {
    Q_OBJECT
public:
    /// Deletes itself when closed.
    PreferencesDialog(DataSource& data, Evaluator& evaluator, QWidget* parent);

private:
    QComboBox* addChoice(const char* name, const QString& label, const QStringList& titles,
                         qsizetype chosen);
    void addCache();
    void addPython();

    DataSource& m_data;
    Evaluator& m_evaluator;
    Preferences m_chosen = Preferences::stored();
    QFormLayout* m_form;
};

} // namespace moduscope
