#pragma once

#include "model/document/jobs.h"
#include "model/import/importer.h"

#include <QDialog>

class QLabel;
class QProgressBar;
class QPushButton;

namespace moduscope {

class Banner;
class ImportForm;

/// Makes a runnable model through Python. It stays open while that runs, and after a failure, so
/// that nothing has to be typed again.
class ImportDialog : public QDialog {
    Q_OBJECT

public:
    /// Deletes itself when closed. `weights` and `key` are what to offer.
    ImportDialog(Jobs& jobs, const QString& weights, const QString& key, QWidget* parent);

    /// See ImportForm::setName().
    void setName(const QString& name);

    /// Starts the import.
    void accept() override;
    /// Stops the import if it is running, and otherwise closes.
    void reject() override;

signals:
    void imported(const QString& path, const moduscope::ImportResult& result);

private:
    void start();
    void showActivity();

    Jobs& m_jobs;
    NewestJob m_job;
    ImportForm* m_form;
    Banner* m_problem;
    QLabel* m_stage;
    QProgressBar* m_progress;
    QPushButton* m_import = nullptr;
};

} // namespace moduscope
