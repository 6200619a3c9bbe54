#pragma once

#include "model/document/data_source.h"

#include <QDialog>
#include <QTimer>

class QLabel;
class QListWidget;

namespace moduscope {

class Banner;
class DataForm;
class MappingEditor;
class MappingModel;

/// Asks how to read the data, and shows what comes of it: the classes of its labels, and a few
/// samples as the model will see them.
class DataSettingsDialog : public QDialog {
    Q_OBJECT
public:
    /// Deletes itself when closed.
    DataSettingsDialog(DataSource& source, QWidget* parent);

    /// Closes once the data has been read with the new settings. Otherwise it says why not.
    void accept() override;
    void reject() override;

private:
    /// Nothing, and the reason in the banner, if a field cannot be understood.
    std::optional<DataOptions> options();
    void refresh();
    void showPreview(const Outcome<DataPreview>& outcome);
    void showSamples(const std::vector<DataPreview::Sample>& samples);

    DataSource& m_source;
    DataForm* m_form;
    MappingModel* m_mapping;
    MappingEditor* m_editor;
    QListWidget* m_samples;
    QLabel* m_summary;
    Banner* m_problem;
    /// Lets people finish typing.
    QTimer m_delay;
    NewestJob m_preview;
};

} // namespace moduscope
