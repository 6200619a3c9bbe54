#pragma once

#include "model/inspect/breakdown.h"

#include <QWidget>

class QLabel;

namespace moduscope {

class MapLegend;
class ParameterMap;
class TreePanel;
class Workspace;

/// The parameter map with its breadcrumb, legend and presets. It shares the tree's selection.
class MapPanel : public QWidget {
    Q_OBJECT
public:
    MapPanel(Workspace& workspace, TreePanel& tree, const QList<QAction*>& presets,
             QWidget* parent = nullptr);

private:
    void showNetwork();
    void showSelection();
    void showPlace();
    void choose(const Part& part, bool extends);
    void setTrainable(const Part& part, bool trainable);

    Workspace& m_workspace;
    TreePanel& m_tree;
    ParameterMap* m_map;
    QLabel* m_breadcrumb;
    MapLegend* m_legend;
    /// The parameter that was chosen here. The tree has no row for it, and selects its module.
    std::string m_tensor;
};

} // namespace moduscope
