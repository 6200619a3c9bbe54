#pragma once

#include "widgets/panels/layers/layer_series.h"
#include "widgets/plots/point_plot.h"

#include <array>
#include <optional>

namespace moduscope {

/// A series along execution order. What has no place on the axis is marked along its edges.
class LayerPlot : public PointPlot {
    Q_OBJECT
public:
    explicit LayerPlot(QWidget* parent = nullptr);

    /// One with as many points as the last keeps the zoom.
    void setSeries(LayerSeries series);
    const LayerSeries& series() const { return m_series; }
    /// Shades the points of this node and of those inside it.
    void setFocusPath(const QString& path);
    /// The name and values of the point that was chosen last, or else of the focused node's first.
    QString currentText() const;
    QString describeAt(const QPoint& position) const override;

signals:
    void chosen(const QString& path);

protected:
    size_t pointCount() const override { return m_series.points.size(); }
    std::optional<size_t> currentPoint() const override { return m_current; }
    void choose(size_t point) override;
    void showAll() override;
    void applyPalette() override;

private:
    enum Mark { Plain, Trainable, Frozen, Zero, Absent, NonFinite, MarkCount };

    void addPoint(double key, const LayerSeries::Point& point);
    void widenBand(double key, double low, double high);
    void showLegend();

    LayerSeries m_series;
    QCPBars* m_bars;
    QCPGraph* m_low;
    QCPGraph* m_high;
    std::array<QCPGraph*, MarkCount> m_marks{};
    QString m_focus;
    std::optional<size_t> m_current;
};

} // namespace moduscope
