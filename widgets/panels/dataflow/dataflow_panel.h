#pragma once

#include "model/document/dataflow.h"
#include "widgets/panels/dataflow/flow_drawing.h"

#include <QWidget>

class QLabel;
class QSpinBox;

namespace moduscope {

class Banner;
class FlowView;
class Document;
class Jobs;
class ModuleSelection;

/// The graph of the selected module, with the way back up.
class DataflowPanel : public QWidget {
    Q_OBJECT
public:
    DataflowPanel(Document& document, ModuleSelection& selection, Dataflow& dataflow, Jobs& jobs);

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    void followFocus();
    /// Selects in the tree, and stays in this graph.
    void choose(const QString& path, bool extends);
    void goUp();
    void goTo(const QString& path);
    void setOpen(const QString& path, bool opens);
    void openOneLevel();
    void layOutResult();
    void showDrawing();
    void showLegend();
    void showPlace();
    void showSelection();
    QString note() const;

    Document& m_document;
    ModuleSelection& m_selection;
    Dataflow& m_flow;
    Analysis<std::pair<Dataflow::ResultPtr, QFont>, FlowDrawing> m_drawing;
    FlowView* m_view;
    QAction* m_up = nullptr;
    QAction* m_closeAll = nullptr;
    QLabel* m_legend;
    QLabel* m_breadcrumb;
    QSpinBox* m_call;
    Banner* m_banner;
    QLabel* m_note;
    bool m_isChoosing = false;
};

} // namespace moduscope
