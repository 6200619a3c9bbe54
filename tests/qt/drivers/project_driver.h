#pragma once

#include "tests/qt/drivers/plan_driver.h"

namespace moduscope::test {

/// The window, with the steps that saving and opening projects take.
class ProjectDriver : public PlanDriver {
public:
    ProjectDriver();

    /// Copies files or folders of the fixtures into `target`, and drops the copies on the window.
    void openCopies(const QStringList& fixtures, const QString& target);
    void scale(const QString& selector, const QString& factor);
    void pin(const QString& path);
    /// Tunes the head of the open model for a moment, and keeps the weights.
    void keepTrial();
    /// Probes, sweeps and tunes the open model on the open data.
    void gatherStudies();
    /// All that the panels of those show.
    QStringList studies();
    void saveAs(const QString& path);
    void waitForAutosave();
    /// Leaves what a crash of the window would: its folder, which no process holds.
    void leaveAsAfterACrash();

    /// All that a project should keep, as text to compare.
    QStringList contents() const;
    /// For each run, why it is stale, or "current".
    QStringList standing() const;
    QString offer(const QString& barName) const;
};

/// Throws Error if it fails.
void copyAll(const QString& from, const QString& to);
QByteArray bytesIn(const QString& path);

} // namespace moduscope::test
