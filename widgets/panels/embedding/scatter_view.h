#pragma once

#include "model/diagnosis/tsne.h"

#include <QPolygonF>
#include <QWidget>

namespace moduscope {

/// Many points without axes. Dragging draws a lasso, the wheel zooms, and the right button pans.
class ScatterView : public QWidget {
    Q_OBJECT
public:
    struct Dot {
        QRgb colour = 0;
        /// The others are faint, and lie below.
        bool isLit = true;
    };
    /// A text that is written amid some points.
    struct Caption {
        QString text;
        std::vector<size_t> points;
    };

    explicit ScatterView(std::function<QString(size_t point)> describe);

    /// `dots` has one for each point.
    void setContents(MapPoints points, std::vector<Dot> dots, std::vector<Caption> captions);
    void setMarked(std::optional<size_t> point);
    const std::vector<Dot>& dots() const { return m_dots; }
    QPointF placeOf(size_t point) const;

signals:
    void pointChosen(size_t point);
    /// Ascending. None for a click beside all points, and for Escape.
    void enclosed(const std::vector<size_t>& points);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;

private:
    void redraw();
    void drawDots(bool isLit);
    void drawCaptions();
    void zoom(double factor, QPointF centre);
    std::optional<size_t> pointNear(QPointF position) const;
    std::vector<size_t> pointsInLasso() const;

    std::function<QString(size_t)> m_describe;
    MapPoints m_points;
    std::vector<Dot> m_dots;
    std::vector<Caption> m_captions;
    std::optional<size_t> m_marked;
    QRectF m_bounds;
    double m_zoom = 1;
    QPointF m_pan;
    QPointF m_lastPosition;
    QPolygonF m_lasso;
    /// Null when it must be drawn again.
    QImage m_drawn;
};

} // namespace moduscope
