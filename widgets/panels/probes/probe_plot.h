#pragma once

#include "model/document/prober.h"
#include "widgets/plots/point_plot.h"

#include <optional>

namespace moduscope {

/// Held-out accuracy against depth, with 95% intervals, the chance line and the suggested cut.
class ProbePlot : public PointPlot {
    Q_OBJECT
public:
    explicit ProbePlot(QWidget* parent = nullptr);

    /// May be null.
    void setResult(const ProbeResultPtr& result);
    void setCurrent(std::optional<size_t> probe);
    QString describeAt(const QPoint& position) const override;

signals:
    /// An index into the study's probes.
    void chosen(size_t probe);

protected:
    size_t pointCount() const override { return m_result ? m_result->study.probes.size() : 0; }
    std::optional<size_t> currentPoint() const override { return m_current; }
    void choose(size_t point) override { emit chosen(point); }
    void showAll() override;
    void applyPalette() override;
    void adjustLayout() override;

private:
    QCPGraph* m_curve;
    QCPErrorBars* m_intervals;
    QCPItemStraightLine* m_chance;
    QCPItemText* m_chanceLabel;
    QCPItemText* m_suggested;
    QSharedPointer<QCPAxisTickerText> m_names;
    ProbeResultPtr m_result;
    std::optional<size_t> m_current;
};

} // namespace moduscope
