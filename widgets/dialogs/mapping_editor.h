#pragma once

#include "model/document/jobs.h"

#include <QWidget>

class QCheckBox;

namespace moduscope {

class Dataset;
class MappingModel;

/// The table of labels and classes, and the buttons that load, save and clear its label map.
class MappingEditor : public QWidget {
    Q_OBJECT
public:
    explicit MappingEditor(MappingModel& model);

    void showDataset(const std::shared_ptr<const Dataset>& dataset);

signals:
    void failed(const moduscope::Problem& problem);

private:
    void load(const QString& path);
    void save(const QString& path);

    MappingModel& m_model;
    QCheckBox* m_byType;
};

} // namespace moduscope
