#pragma once

#include "model/data/dataset.h"

#include <QWidget>

class QCheckBox;
class QComboBox;
class QGroupBox;
class QLineEdit;
class QSpinBox;

namespace moduscope {

/// The fields for the data's path and for all its options but the label map.
class DataForm : public QWidget {
    Q_OBJECT
public:
    DataForm(const std::filesystem::path& path, const DataOptions& options);

    std::filesystem::path path() const;
    /// Throws Error for a field that cannot be understood.
    DataOptions options() const;
    /// Hides the fields that do not apply to this kind of data. With none, all are shown.
    void showFieldsFor(std::optional<Dataset::Kind> kind);
    /// In the fields that are left open, shows what has been chosen for them.
    void showInEffect(const Preprocessing& steps);
    /// Fills in the field that an answer is for.
    void take(const Answer& answer);

signals:
    void changed();

private:
    QLayout* pathRow();

    QLineEdit* m_path;
    QLineEdit* m_labels;
    QComboBox* m_task;
    QSpinBox* m_resize;
    QSpinBox* m_crop;
    QComboBox* m_filter;
    QComboBox* m_normalisation;
    QLineEdit* m_mean;
    QLineEdit* m_deviation;
    QLineEdit* m_imageFolder;
    QCheckBox* m_exif;
    QLineEdit* m_labelColumn;
    QLineEdit* m_inputColumns;
    QLineEdit* m_tokenizer;
    QSpinBox* m_maxLength;
    QSpinBox* m_sampleRate;
    QGroupBox* m_images;
    QGroupBox* m_columns;
    QGroupBox* m_text;
    QGroupBox* m_sound;
};

} // namespace moduscope
