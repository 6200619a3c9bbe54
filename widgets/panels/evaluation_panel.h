#pragma once

#include <QWidget>

class QLabel;
class QPushButton;

namespace moduscope {

class Banner;
class ResultsView;
class Workspace;

/// The data, the button that evaluates on it, and the latest result.
class EvaluationPanel : public QWidget {
    Q_OBJECT
public:
    explicit EvaluationPanel(Workspace& workspace, QWidget* parent = nullptr);

    void chooseFolder();
    void chooseFile();

private:
    void openData(const QString& path);
    void editSettings();
    void showData();
    void showState();

    Workspace& m_workspace;
    QLabel* m_data;
    QPushButton* m_settings;
    QPushButton* m_evaluate;
    QLabel* m_notes;
    Banner* m_warnings;
    ResultsView* m_results;
    QLabel* m_hint;
};

} // namespace moduscope
