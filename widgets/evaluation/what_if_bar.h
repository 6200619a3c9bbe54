#pragma once

#include <QWidget>

class QCheckBox;
class QLabel;
class QPushButton;
class QSpinBox;

namespace moduscope {

class Workspace;

/// The switches for live and exact runs, the cache's budget, and how the run under review was made.
class WhatIfBar : public QWidget {
    Q_OBJECT
public:
    explicit WhatIfBar(Workspace& workspace, QWidget* parent = nullptr);

private:
    void showSettings();
    void showRun();
    void showUse();

    Workspace& m_workspace;
    QCheckBox* m_live;
    QPushButton* m_keep;
    QLabel* m_notes;
    QCheckBox* m_exact;
    QSpinBox* m_budget;
    QLabel* m_use;
};

} // namespace moduscope
