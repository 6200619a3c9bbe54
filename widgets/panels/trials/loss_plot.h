#pragma once

#include "model/document/tuner.h"
#include "widgets/plots/themed_plot.h"

namespace moduscope {

/// The training loss by step: of the trial under way or else the selected one, with the others
/// fainter. Each has a colour and a dash pattern of its own.
class LossPlot : public ThemedPlot {
    Q_OBJECT
public:
    explicit LossPlot(QWidget* parent = nullptr);

    void setTrials(const std::vector<TuningTrial>& trials);
    void setCurrent(const RunPtr& run);
    /// With no losses, that curve is hidden.
    void setLive(const std::vector<double>& losses, int64_t plannedSteps, const QString& name);
    QString describeAt(const QPoint& position) const override;

protected:
    void applyPalette() override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;

private:
    struct Curve {
        int run = 0;
        QCPGraph* graph = nullptr;
    };

    void restyle();
    void showAll();

    QCPGraph* m_live;
    std::vector<Curve> m_curves;
    int m_current = 0;
    int64_t m_plannedSteps = 0;
};

} // namespace moduscope
