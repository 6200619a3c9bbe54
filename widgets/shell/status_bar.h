#pragma once

#include <QStatusBar>
#include <QTimer>

class QLabel;
class QProgressBar;
class QPushButton;
class QToolButton;

namespace moduscope {

class Workspace;

/// The parameter totals, what training them takes, the outcome of the last request, and the
/// progress of a long job.
class StatusBar : public QStatusBar {
    Q_OBJECT
public:
    explicit StatusBar(Workspace& workspace, QWidget* parent = nullptr);

signals:
    void noticesWanted();

private:
    void showNotices();
    void showTotals();
    void showActivity();
    void showProgress();

    Workspace& m_workspace;
    QLabel* m_totals;
    QLabel* m_memory;
    QLabel* m_outcome;
    QLabel* m_activity;
    QProgressBar* m_progress;
    QPushButton* m_cancel;
    QToolButton* m_notices;
    /// QProgressBar paints the window when its value is set, which must not prolong another event.
    QTimer m_progressSoon;
};

} // namespace moduscope
