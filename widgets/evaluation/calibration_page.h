#pragma once

#include "model/eval/metrics/calibration.h"

#include <QStackedWidget>

namespace moduscope {

class SortedTable;
class UnitPlot;

/// Accuracy against confidence, as a plot and as a table.
class CalibrationPage : public QStackedWidget {
    Q_OBJECT
public:
    explicit CalibrationPage(QWidget* parent = nullptr);

    void setCalibration(const Calibration& calibration);

private:
    UnitPlot* m_plot;
    SortedTable* m_bins;
};

} // namespace moduscope
