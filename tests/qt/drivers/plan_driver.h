#pragma once

#include "tests/qt/drivers/review_driver.h"

namespace moduscope::test {

/// The window with the Probes panel in front, and QAbstractItemModelTester on the tables of probes
/// and trials.
class PlanDriver : public ReviewDriver {
public:
    /// Opens fixtures, if any: a model, and perhaps data.
    explicit PlanDriver(const QStringList& files);

    /// Clicks and waits.
    void use(const QString& buttonName);
    bool canUse(const QString& buttonName) const;
    /// Types into a line edit or a spin box.
    void type(const QString& field, const QString& text) const;
    QString problem(const QString& bannerName) const;
    void probe();
    void clickPoint(int index);
    /// Does not wait for the trial, only for its first steps.
    void startEndlessTrial();

private:
    bool m_watchesCuts = false;
};

} // namespace moduscope::test
