#pragma once

#include "model/inspect/portrait.h"
#include "widgets/plots/themed_plot.h"

namespace moduscope {

/// How a tensor's finite values are distributed.
class HistogramPlot : public ThemedPlot {
    Q_OBJECT

public:
    explicit HistogramPlot(QWidget* parent = nullptr);

    void setPortrait(const Portrait& portrait);
    /// A logarithmic scale shows the few values far out, which are what matters for quantising.
    void setLogarithmic(bool logarithmic);
    QString describeAt(const QPoint& position) const override;

protected:
    void mouseDoubleClickEvent(QMouseEvent* event) override;

private:
    void resetZoom();

    QCPBars* m_bars;
    std::vector<int64_t> m_counts;
    double m_low = 0;
    double m_binWidth = 1;
};

} // namespace moduscope
