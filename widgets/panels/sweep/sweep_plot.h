#pragma once

#include "model/eval/sweep.h"
#include "widgets/plots/point_plot.h"

#include <memory>
#include <optional>

namespace moduscope {

/// A bar of what is lost at each module, hollow where that may be noise, and a cross for
/// each module that refused the step.
class SweepPlot : public PointPlot {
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
    size_t pointCount() const override { return m_sweep ? m_sweep->points.size() : 0; }
    std::optional<size_t> currentPoint() const override { return m_current; }
    void choose(size_t point) override { emit chosen(point); }
    void showAll() override;

private:
    QCPBars* m_clear;
    QCPBars* m_noisy;
    QCPGraph* m_refused;
    std::shared_ptr<const Sweep> m_sweep;
    std::optional<size_t> m_current;
};

} // namespace moduscope
