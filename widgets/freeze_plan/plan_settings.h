#pragma once

#include "model/tuning/fine_tuning.h"

#include <QWidget>

class QBoxLayout;
class QComboBox;
class QSpinBox;

namespace moduscope {

/// What probes, costs and trials share: the split, the batch size and the optimiser.
class PlanSettings : public QWidget {
    Q_OBJECT
public:
    explicit PlanSettings(QWidget* parent = nullptr);

    /// With the rest at its defaults.
    TuningOptions options() const;
    /// Takes in what is typed but not yet entered. On some platforms a click on a button leaves the
    /// focus in the field.
    void commit();

signals:
    void changed();

private:
    QSpinBox* m_heldOut;
    QSpinBox* m_seed;
    QSpinBox* m_batchSize;
    QComboBox* m_optimiser;
};

/// Adds a field to a row behind its label, which is also its accessible name.
void addLabelled(QBoxLayout& row, const QString& label, QWidget* field, const QString& toolTip,
                 int stretch = 0);

} // namespace moduscope
