#pragma once

#include "widgets/panels/dataflow/flow_drawing.h"

#include <QGraphicsView>

#include <memory>
#include <optional>
#include <vector>

namespace moduscope {

class FlowEdgeItem;
class FlowNodeItem;
class Breakdown;

/// Shows a drawing, zooms and pans. It only asks for selections and other scopes.
class FlowView : public QGraphicsView {
    Q_OBJECT
public:
    explicit FlowView(QWidget* parent = nullptr);
    ~FlowView() override;

    /// May be null. Another drawing of the same scope keeps the zoom.
    void setDrawing(std::shared_ptr<const FlowDrawing> drawing);
    const std::shared_ptr<const FlowDrawing>& drawing() const { return m_drawing; }
    /// Where the frozen states come from, which change without a new drawing.
    void setNetwork(const Snapshot& network);
    /// Frames the calls of these modules, and brings that of `current` into view.
    void setSelection(const QStringList& paths, const QString& current);
    bool isChosen(size_t node) const;

    void setColouredByOperator(bool isColoured);
    void zoomBy(double factor);
    void showAll();

signals:
    void chosen(const QString& path, bool extends);
    void entered(const moduscope::FlowScope& scope);
    void upRequested();
    /// A module is to be opened in place, or closed again.
    void openRequested(const QString& path, bool opens);

protected:
    void changeEvent(QEvent* event) override;
    bool viewportEvent(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;

private:
    std::optional<size_t> nodeAt(const QPoint& position) const;
    /// The innermost one.
    std::optional<size_t> groupAt(const QPoint& position) const;
    QString describe(size_t node) const;
    double scaleToFit() const;
    void choose(size_t node, bool extends);
    void step(int by);
    void enter(size_t node);
    void open(size_t node);
    /// Closes the module that the current node is, or lies in.
    void closeCurrent();

    std::shared_ptr<const FlowDrawing> m_drawing;
    std::unique_ptr<Breakdown> m_breakdown;
    std::vector<FlowNodeItem*> m_nodes;
    std::vector<FlowEdgeItem*> m_edges;
    /// Tells apart the calls of the selected module.
    std::optional<size_t> m_current;
    QString m_currentPath;
    bool m_isColouredByOperator = false;
};

} // namespace moduscope
