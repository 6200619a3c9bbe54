#pragma once

#include <QWidget>

namespace moduscope {

class TreePanel;
class Workspace;

/// Measures where to freeze: layer probes with the cost of each cut, and trials of fine-tuning.
class FreezePlanPanel : public QWidget {
    Q_OBJECT
public:
    FreezePlanPanel(Workspace& workspace, TreePanel& tree, QWidget* parent = nullptr);

signals:
    /// Two trials have been made the baseline and the run under review.
    void comparisonRequested();
};

} // namespace moduscope
