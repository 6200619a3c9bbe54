#pragma once

#include "model/eval/sweep.h"
#include "widgets/plots/heat_map.h"

namespace moduscope {

/// A sweep over attention heads, with a row for each module and a column for each head.
class HeadMap : public HeatMap {
    Q_OBJECT
public:
    HeadMap();

    void setSweep(const std::shared_ptr<const Sweep>& sweep);
    void setCurrent(std::optional<size_t> index);

signals:
    /// An index into the sweep's points.
    void chosen(size_t index);

protected:
    void applyPalette() override;
    void drawOverlay(QCPPainter& painter) const override;

private:
    /// Of each point that has been measured.
    std::vector<Cell> m_cells;
    std::optional<size_t> m_current;
};

} // namespace moduscope
