#pragma once

#include "model/data/dataset.h"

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
    DataSettingsDialog(const DataOptions& options, QWidget* parent);

    /// Stays open, and says why, if a field cannot be read.
    void accept() override;

signals:
    void chosen(const moduscope::DataOptions& options);

private:
    QLineEdit* m_labels;
    QSpinBox* m_resize;
    QSpinBox* m_crop;
    QLineEdit* m_mean;
    QLineEdit* m_deviation;
    Banner* m_problem;
};

} // namespace moduscope
