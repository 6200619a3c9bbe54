#pragma once

#include "model/capture/mosaic.h"
#include "widgets/plots/themed_plot.h"

namespace moduscope {

/// A bar for each value of a vector. NaN is a magenta bar of full height, and infinity a red one.
class BarPlot : public ThemedPlot {
    Q_OBJECT
public:
    explicit BarPlot(QWidget* parent = nullptr);

    /// `names` label the bars if there are as many.
    void setVector(const std::shared_ptr<const Mosaic>& vector, const QStringList& names,
                   const QString& axisName);
    QString describeAt(const QPoint& position) const override;

protected:
    void mouseDoubleClickEvent(QMouseEvent* event) override;

private:
    QCPBars* addBars(const QColor& colour);
    void resetZoom();

    QCPBars* m_finite;
    QCPBars* m_nans;
    QCPBars* m_infinities;
    std::shared_ptr<const Mosaic> m_vector;
    QStringList m_names;
};

} // namespace moduscope
