#include "widgets/panels/matrix/threshold_sliders.h"

#include "model/document/evaluator.h"

#include <QBoxLayout>
#include <QDoubleSpinBox>
#include <QLabel>
#include <QScopedValueRollback>
#include <QSlider>

namespace moduscope {

ThresholdSliders::ThresholdSliders(Evaluator& evaluator)
    : m_evaluator(evaluator)
    , m_layout(new QHBoxLayout(this))
    , m_confidence(addSlider("threshold", tr("Threshold"),
                             tr("The least score that counts as predicted"), 0))
    , m_overlap(
          addSlider("overlap", tr("IoU"), tr("The least overlap of a box with its object"), 0.01))
{
    m_layout->setContentsMargins({});
    m_layout->setSpacing(16);
    connect(&evaluator, &Evaluator::resultChanged, this, &ThresholdSliders::showRun);
    hide();
    QMetaObject::invokeMethod(this, &ThresholdSliders::showRun, Qt::QueuedConnection);
}

QDoubleSpinBox* ThresholdSliders::addSlider(const QString& name, const QString& title,
                                            const QString& toolTip, double least)
{
    constexpr int steps = 100;
    auto* slider = new QSlider(Qt::Horizontal);
    slider->setObjectName(name + "Slider");
    slider->setRange(qRound(steps * least), steps);
    slider->setPageStep(5);
    slider->setAccessibleName(title);
    auto* number = new QDoubleSpinBox;
    number->setObjectName(name);
    number->setAccessibleName(title);
    number->setDecimals(4);
    number->setRange(least, 1);
    number->setSingleStep(1.0 / steps);
    number->setKeyboardTracking(false);
    number->setButtonSymbols(QAbstractSpinBox::NoButtons);

    auto* part = new QWidget;
    part->setToolTip(toolTip);
    auto* row = new QHBoxLayout(part);
    row->setContentsMargins({});
    row->setSpacing(6);
    row->addWidget(new QLabel(title));
    row->addWidget(slider, 1);
    row->addWidget(number);
    m_layout->addWidget(part);

    connect(slider, &QSlider::valueChanged, number,
            [number](int value) { number->setValue(double(value) / steps); });
    connect(number, &QDoubleSpinBox::valueChanged, this, [this, slider](double value) {
        const QSignalBlocker blocker(slider);
        slider->setValue(qRound(steps * value));
        if (!m_isShowing)
            m_evaluator.setThresholds({m_confidence->value(),
                                       m_overlap->parentWidget()->isHidden()
                                           ? std::nullopt
                                           : std::optional(m_overlap->value())});
    });
    return number;
}

void ThresholdSliders::showRun()
{
    const RunPtr& run = m_evaluator.result();
    setVisible(run && run->evaluation.findings);
    if (isHidden())
        return;
    const Thresholds& thresholds = run->evaluation.thresholds;
    m_overlap->parentWidget()->setVisible(thresholds.overlap.has_value());
    if (m_evaluator.isJudging())
        return; // a slider has moved on
    const QScopedValueRollback showing(m_isShowing, true);
    m_confidence->setValue(thresholds.confidence.value_or(0));
    m_overlap->setValue(thresholds.overlap.value_or(1));
}

} // namespace moduscope
