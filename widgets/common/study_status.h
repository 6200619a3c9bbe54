#pragma once

#include <QWidget>

#include <functional>

class QLabel;
class QPushButton;

namespace moduscope {

class AnalysisBase;

/// A line that says what a study has found, or that it is under way, or why it has stopped.
class StudyStatus : public QWidget {
    Q_OBJECT
public:
    /// The label gets `name`.
    StudyStatus(const char* name, const AnalysisBase& study, const std::function<void()>& runAgain);

    void setFinding(const QString& text);

private:
    void refresh();

    const AnalysisBase& m_study;
    QString m_finding;
    QLabel* m_text;
    QPushButton* m_again;
};

} // namespace moduscope
