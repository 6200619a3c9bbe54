#pragma once

#include "widgets/plots/themed_plot.h"

#include <optional>

namespace moduscope {

/// Points at 0, 1, 2 and so on along an axis that zooms and pans. A click or an arrow key chooses
/// one, and a double click undoes the zoom.
class PointPlot : public ThemedPlot {
    Q_OBJECT
protected:
    explicit PointPlot(QWidget* parent);

    virtual size_t pointCount() const = 0;
    /// Where the arrow keys start from.
    virtual std::optional<size_t> currentPoint() const = 0;
    virtual void choose(size_t point) = 0;
    virtual void showAll() = 0;

    std::optional<size_t> pointAt(const QPoint& position) const;
    void bringIntoView(size_t point);
    /// Behind the data. A bar of height 1 fills the plot.
    QCPBars& shade() const { return *m_shade; }

    void applyPalette() override;
    void keyPressEvent(QKeyEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;

private:
    QCPBars* m_shade;
    QPoint m_pressedAt;
};

} // namespace moduscope
