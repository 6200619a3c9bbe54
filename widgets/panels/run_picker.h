#pragma once

#include <QWidget>

namespace moduscope {

class DataSource;

/// Shows and chooses the device and the precision of all runs.
class RunPicker : public QWidget {
    Q_OBJECT
public:
    explicit RunPicker(DataSource& source, QWidget* parent = nullptr);
};

} // namespace moduscope
