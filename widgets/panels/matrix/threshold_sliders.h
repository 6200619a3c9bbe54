#pragma once

#include <QWidget>

class QDoubleSpinBox;
class QHBoxLayout;

namespace moduscope {

class Evaluator;

/// Sets the thresholds of a run of tags or boxes, and is hidden for any other.
class ThresholdSliders : public QWidget {
    Q_OBJECT
public:
    explicit ThresholdSliders(Evaluator& evaluator);

private:
    /// A label, a slider and the number, which is returned.
    QDoubleSpinBox* addSlider(const QString& name, const QString& title, const QString& toolTip,
                              double least);
    void showRun();

    Evaluator& m_evaluator;
    bool m_isShowing = false;
    QHBoxLayout* m_layout;
    QDoubleSpinBox* m_confidence;
    QDoubleSpinBox* m_overlap;
};

} // namespace moduscope
