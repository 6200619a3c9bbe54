#pragma once

#include "model/document/tuner.h"

#include <QWidget>

class QCheckBox;
class QComboBox;
class QLineEdit;
class QPushButton;
class QSpinBox;

namespace moduscope {

class TuningSettings;

/// Asks what a trial trains, for how long and how fast.
class TrialForm : public QWidget {
    Q_OBJECT
public:
    explicit TrialForm(TuningSettings& settings, QWidget* parent = nullptr);

    /// `options` with this form's part filled in. Throws Error for a malformed learning rate.
    TuningOptions completed(TuningOptions options) const;
    TrialScope scope() const;
    void setState(bool canStart, bool isRunning);

signals:
    void submitted();
    void cancelled();

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    QComboBox* m_scope;
    QSpinBox* m_length;
    QComboBox* m_unit;
    QLineEdit* m_rate;
    QCheckBox* m_dropout;
    QPushButton* m_start;
    QPushButton* m_cancel;
};

} // namespace moduscope
