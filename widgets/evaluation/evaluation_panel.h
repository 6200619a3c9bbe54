#pragma once

#include "model/document/evaluation_result.h"

#include <QWidget>

class QLabel;
class QPushButton;
class QVBoxLayout;

namespace moduscope {

class Banner;
class ResultsView;
class Workspace;

/// The data, the button that evaluates on it, and the run under review. Without a model that runs
/// it shows only predictions that were made elsewhere.
class EvaluationPanel : public QWidget {
    Q_OBJECT
public:
    explicit EvaluationPanel(Workspace& workspace, QWidget* parent = nullptr);

    void chooseFolder();
    void chooseFile();
    /// Brings up the run under review beside its baseline.
    void showComparison();

signals:
    /// A sample of the review has been made the current one.
    void sampleSent();

private:
    QWidget* createDataRow();
    QWidget* createImportRow();
    void openData(const QString& path);
    void editSettings();
    void giveNewHead();
    void sendSample(const RunPtr& run, int64_t sample);
    void showData();
    void showResult();
    void showState();
    QString hintText() const;

    Workspace& m_workspace;
    QLabel* m_data;
    QPushButton* m_settings;
    QPushButton* m_evaluate;
    QLabel* m_imported;
    QWidget* m_dataRow;
    QWidget* m_whatIf;
    QWidget* m_importRow;
    QLabel* m_notes;
    Banner* m_obstacle;
    QPushButton* m_mapLabels;
    QPushButton* m_newHead;
    Banner* m_warnings;
    QLabel* m_hint;
    QPushButton* m_earlierRuns;
    QVBoxLayout* m_layout;
    /// Made for the first run, so that its plots cost nothing at start-up.
    ResultsView* m_results = nullptr;
};

} // namespace moduscope
