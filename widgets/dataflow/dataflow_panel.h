#pragma once

#include "model/document/dataflow.h"

#include <QWidget>

class QLabel;
class QSpinBox;
class QToolButton;

namespace moduscope {

class Banner;
class FlowView;
class TreePanel;
class Workspace;

/// The graph of the selected module, with the way back up. It shares the tree's selection.
class DataflowPanel : public QWidget {
    Q_OBJECT
public:
    DataflowPanel(Workspace& workspace, TreePanel& tree, QWidget* parent = nullptr);

    void setShowReshapes(bool show) { m_flow.setShowReshapes(show); }

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    void followFocus();
    /// Selects in the tree, and stays in this graph.
    void choose(const QString& path, bool extends);
    void goUp();
    void goTo(const QString& path);
    void layOutResult();
    void showPlace();
    void showSelection();
    QString note() const;

    Workspace& m_workspace;
    TreePanel& m_tree;
    Dataflow m_flow;
    NewestJob m_layoutJob;
    FlowView* m_view;
    QToolButton* m_up = nullptr;
    QLabel* m_breadcrumb;
    QSpinBox* m_call;
    Banner* m_banner;
    QLabel* m_note;
    bool m_isChoosing = false;
};

} // namespace moduscope
