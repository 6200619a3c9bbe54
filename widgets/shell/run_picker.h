#pragma once

#include "model/document/jobs.h"

#include <QWidget>

class QComboBox;

namespace moduscope {

class Workspace;

/// Shows and chooses the device and the precision of all runs.
class RunPicker : public QWidget {
    Q_OBJECT
public:
    explicit RunPicker(Workspace& workspace, QWidget* parent = nullptr);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    QComboBox* addBox(const QString& label, const char* name);
    void showOptions();
    /// Puts each device's name and free memory into the tooltips, once a worker has asked for them.
    void describeDevices();

    Workspace& m_workspace;
    QComboBox* m_device = nullptr;
    QComboBox* m_precision = nullptr;
    NewestJob m_describing;
};

} // namespace moduscope
