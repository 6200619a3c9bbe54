#pragma once

#include "widgets/panels/map/map_canvas.h"

namespace moduscope {

/// The map as a control. It changes neither the selection nor the model: it asks.
class ParameterMap : public MapCanvas {
    Q_OBJECT
public:
    explicit ParameterMap(QWidget* parent = nullptr);

    /// Into the current module, or else into the root's largest one.
    QAction* zoomInAction() const { return m_zoomIn; }
    QAction* zoomOutAction() const { return m_zoomOut; }

signals:
    /// With `extends`, it is to join the selection or leave it.
    void chosen(const moduscope::Part& part, bool extends);
    void trainableRequested(const moduscope::Part& part, bool trainable);
    /// A drag has ended over these neighbours.
    void swept(const std::vector<moduscope::Part>& parts, bool trainable);

protected:
    bool event(QEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    Part current() const;
    size_t parentOf(const Part& part) const;
    /// A module's largest part, or with `modulesOnly` its largest child.
    std::optional<Part> largestIn(size_t node, bool modulesOnly) const;
    std::optional<Part> neighbour(int key) const;
    /// Those of the row in which the drag began, from there to `x`. Empty until there are two.
    std::vector<const Icicle::Cell*> sweptCells(double x) const;
    void endDrag();
    void toggle(const Part& part);
    void zoomIn();
    void updateActions();

    QAction* m_zoomIn;
    QAction* m_zoomOut;
    std::optional<QPointF> m_dragStart;
    /// Touchpads send fractions of a notch.
    int m_wheelAngle = 0;
};

} // namespace moduscope
