#pragma once

#include "model/core/network.h"
#include "model/document/jobs.h"
#include "model/transforms/step.h"

#include <QDialog>
#include <QTimer>

class QComboBox;
class QLabel;
class QLineEdit;
class QPushButton;

namespace moduscope {

class Banner;
class TextTableModel;
struct LoadPreview;

/// Asks for a `load_weights` step, and shows how the keys would match before anything is loaded.
class LoadWeightsDialog : public QDialog {
    Q_OBJECT

public:
    /// Deletes itself when closed.
    LoadWeightsDialog(Jobs& jobs, Snapshot network, const QString& path, QWidget* parent);

    void accept() override;

signals:
    void chosen(const moduscope::Step& step);

private:
    Step step() const;
    void invalidate();
    void startPreview();
    void showPreview(const LoadPreview& preview);

    Jobs& m_jobs;
    Snapshot m_network;
    NewestJob m_job;
    /// Waits for a pause in the typing.
    QTimer m_previewSoon;
    QLineEdit* m_path;
    QComboBox* m_key;
    QLineEdit* m_selector;
    QLineEdit* m_rename;
    QLineEdit* m_skip;
    QLabel* m_summary;
    TextTableModel* m_keys;
    Banner* m_problem;
    QPushButton* m_skipRest;
    QPushButton* m_load = nullptr;
    /// The keys that stand in the way.
    Strings m_offenders;
};

} // namespace moduscope
