#pragma once

#include <qcustomplot.h>

namespace moduscope {

/// The colour of data: the middle of the heat maps' scale, clear on light and dark palettes.
inline constexpr QColor teal(0x21, 0x91, 0x8c);

/// QCustomPlot refuses ranges beyond 1e250, so larger finite values are drawn as if smaller.
inline double withinPlotLimits(double value)
{
    constexpr double largest = 1e249;
    return std::isfinite(value) ? std::clamp(value, -largest, largest) : value;
}

/// A plot that takes its colours from the widget's palette, and shows tooltips as plain text.
class ThemedPlot : public QCustomPlot {
    Q_OBJECT
public:
    explicit ThemedPlot(QWidget* parent = nullptr);

    /// What the plot says about a point of the widget; empty for nothing.
    virtual QString describeAt(const QPoint& position) const = 0;

protected:
    bool event(QEvent* event) override;
    /// Call again after adding axes.
    virtual void applyPalette();
    /// Called after each layout, to change margins that depend on it.
    virtual void adjustLayout() { }
    void styleAxis(QCPAxis& axis) const;
    /// Unlike rpQueuedReplot, it lets the window take input first.
    void replotSoon() { m_replotSoon.start(); }

private:
    QTimer m_replotSoon;
};

} // namespace moduscope
