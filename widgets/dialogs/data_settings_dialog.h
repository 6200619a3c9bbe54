#pragma once

#include "model/document/data_source.h"

#include <QDialog>

class QLineEdit;
class QSpinBox;

namespace moduscope {

class Banner;

/// Asks for a file of class names and for the preprocessing of images.
class DataSettingsDialog : public QDialog {
    Q_OBJECT
public:
    /// Deletes itself when closed.
    DataSettingsDialog(DataSource& source, QWidget* parent);

    /// Closes once the data has been read with the new settings. Otherwise it says why not.
    void accept() override;

private:
    DataSource& m_source;
    QLineEdit* m_labels;
    QSpinBox* m_resize;
    QSpinBox* m_crop;
    QLineEdit* m_mean;
    QLineEdit* m_deviation;
    Banner* m_problem;
};

} // namespace moduscope
