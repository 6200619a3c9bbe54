#pragma once

#include <QPushButton>

class QBoxLayout;

namespace moduscope {

class TuningSettings;

/// A button that opens the settings which probes, costs and trials share.
class PlanSettings : public QPushButton {
    Q_OBJECT
public:
    explicit PlanSettings(TuningSettings& settings);

private:
    void showValues();
    void edit();

    TuningSettings& m_settings;
};

/// Adds a field to a row behind its label, which is also its accessible name.
void addLabelled(QBoxLayout& row, const QString& label, QWidget* field, const QString& toolTip,
                 int stretch = 0);

} // namespace moduscope
