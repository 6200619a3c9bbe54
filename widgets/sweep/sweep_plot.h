#pragma once

#include "model/eval/sweep.h"
#include "widgets/plots/themed_plot.h"

#include <memory>
#include <optional>

namespace moduscope {

/// A bar of the accuracy lost for each module, hollow where that may be noise, and a cross for
/// each module that refused the step.
class SweepPlot : public ThemedPlot {
    Q_OBJECT
public:
    explicit SweepPlot(QWidget* parent = nullptr);

    /// One of the same modules keeps the zoom.
    void setSweep(const std::shared_ptr<const Sweep>& sweep);
    void setCurrent(std::optional<size_t> index);
    QString describeAt(const QPoint& position) const override;

signals:
    /// An index into the sweep's points.
    void chosen(size_t index);

protected:
    void applyPalette() override;
    void keyPressEvent(QKeyEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;

private:
    void showAll();
    std::optional<size_t> pointAt(const QPoint& position) const;

    QCPBars* m_shade;
    QCPBars* m_clear;
    QCPBars* m_noisy;
    QCPGraph* m_refused;
    std::shared_ptr<const Sweep> m_sweep;
    std::optional<size_t> m_current;
    QPoint m_pressedAt;
};

} // namespace moduscope
