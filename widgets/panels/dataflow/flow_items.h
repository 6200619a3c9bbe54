#pragma once

#include "model/inspect/breakdown.h"
#include "widgets/panels/dataflow/flow_drawing.h"

#include <QGraphicsItem>

namespace moduscope {

/// "convolution", "activation". Empty for the rest.
QString titleOf(FlowGraph::Family family);
QColor fillOf(FlowGraph::Family family, const QPalette& palette);

// These refer to a drawing, which must outlive them, and take their colours from the view.

/// A call, filled as in the parameter map, or an input or output.
class FlowNodeItem : public QGraphicsItem {
public:
    FlowNodeItem(const FlowDrawing& drawing, size_t index);

    void setPortion(const Portion& portion);
    /// Fills it by its operator instead of by what is frozen.
    void setColouredByOperator(bool isColoured);
    void setChosen(bool chosen);
    bool isChosen() const { return m_isChosen; }

    QRectF boundingRect() const override;
    void paint(QPainter* painter, const QStyleOptionGraphicsItem* option, QWidget* widget) override;

private:
    void paintParameters(QPainter& painter, const QPalette& palette) const;

    const FlowGraph::Node& m_node;
    const FlowDrawing::Caption& m_caption;
    QRect m_rect;
    Portion m_portion;
    bool m_isChosen = false;
    bool m_isColouredByOperator = false;
};

/// The frame of a module that is opened in place.
class FlowGroupItem : public QGraphicsItem {
public:
    FlowGroupItem(const FlowDrawing& drawing, size_t index);

    QRectF boundingRect() const override { return m_rect.adjusted(-1, -1, 1, 1); }
    void paint(QPainter* painter, const QStyleOptionGraphicsItem* option, QWidget* widget) override;

private:
    QRectF m_rect;
    QString m_title;
};

class FlowEdgeItem : public QGraphicsItem {
public:
    FlowEdgeItem(const FlowDrawing& drawing, size_t index);

    /// For the edges of a selected node, which are then easy to follow.
    void setEmphasised(bool emphasised);

    QRectF boundingRect() const override { return m_bounds; }
    void paint(QPainter* painter, const QStyleOptionGraphicsItem* option, QWidget* widget) override;

private:
    const GraphLayout::Edge& m_place;
    QString m_label;
    QRectF m_bounds;
    bool m_isEmphasised = false;
};

} // namespace moduscope
