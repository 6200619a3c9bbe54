#pragma once

#include "model/document/cut_meter.h"

#include <QWidget>

class QLabel;
class QLineEdit;
class QPushButton;
class QVBoxLayout;

namespace moduscope {

class Banner;
class PlanSettings;
class ProbeResults;
class TreePanel;
class Workspace;

/// Asks where to probe, and shows the study or why there is none.
class ProbePage : public QWidget {
    Q_OBJECT
public:
    ProbePage(Workspace& workspace, TreePanel& tree, PlanSettings& settings,
              QWidget* parent = nullptr);

private:
    void showState();
    QString hintText() const;

    Workspace& m_workspace;
    TreePanel& m_tree;
    Prober& m_prober;
    CutMeter m_meter;
    QLineEdit* m_selector;
    QPushButton* m_start;
    Banner* m_banner;
    QLabel* m_hint;
    QVBoxLayout* m_layout;
    /// Made for the first study, so that its plots cost nothing at start-up.
    ProbeResults* m_results = nullptr;
};

} // namespace moduscope
