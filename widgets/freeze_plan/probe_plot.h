#pragma once

#include "model/document/prober.h"
#include "widgets/plots/themed_plot.h"

#include <optional>

namespace moduscope {

/// Held-out accuracy against depth, with 95% intervals, the chance line and the suggested cut.
class ProbePlot : public ThemedPlot {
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
    void applyPalette() override;
    void adjustLayout() override;
    void keyPressEvent(QKeyEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    size_t count() const { return m_result ? m_result->study.probes.size() : 0; }
    void showAll();
    std::optional<size_t> probeAt(const QPoint& position) const;

    QCPBars* m_shade;
    QCPGraph* m_curve;
    QCPErrorBars* m_intervals;
    QCPItemStraightLine* m_chance;
    QCPItemText* m_chanceLabel;
    QCPItemText* m_suggested;
    QSharedPointer<QCPAxisTickerText> m_names;
    ProbeResultPtr m_result;
    std::optional<size_t> m_current;
    QPoint m_pressedAt;
};

} // namespace moduscope
