#pragma once

#include "widgets/plots/themed_plot.h"

namespace moduscope {

/// Runs as numbered points: what each reaches, against what it costs.
class TradePlot : public ThemedPlot {
    Q_OBJECT
public:
    struct Point {
        int run = 0;
        QPointF place;
        QString description;
    };

    TradePlot();

    /// The run with the number `reviewed` gets a ring.
    void setPoints(std::vector<Point> points, int reviewed);
    const std::vector<Point>& points() const { return m_points; }
    QPoint pixelOf(const Point& point) const;
    QString describeAt(const QPoint& position) const override;

signals:
    void chosen(int run);

protected:
    void applyPalette() override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    /// Null if none is near.
    const Point* pointNear(const QPoint& position) const;

    std::vector<Point> m_points;
    QCPGraph* m_all;
    QCPGraph* m_reviewed;
};

} // namespace moduscope
