#pragma once

#include "model/eval/metrics/calibration.h"

#include <QStackedWidget>

namespace moduscope {

class Evaluator;
class SortedTable;
class UnitPlot;

/// Accuracy against confidence, as a plot and as a table.
class CalibrationPanel : public QStackedWidget {
    Q_OBJECT
public:
    explicit CalibrationPanel(const Evaluator& evaluator);

private:
    void setCalibration(const Calibration& calibration);

    UnitPlot* m_plot;
    SortedTable* m_bins;
};

} // namespace moduscope
