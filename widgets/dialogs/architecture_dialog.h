#pragma once

#include "model/document/model_builder.h"

#include <QDialog>

class QComboBox;
class QLineEdit;
class QTreeWidget;

namespace moduscope {

class Banner;

/// Asks which model the open weights belong to: one by name, or one of those that a Python file
/// defines, for each of which it shows how they fit.
class ArchitectureDialog : public QDialog {
    Q_OBJECT
public:
    ArchitectureDialog(const Document& document, ModelBuilder& builder, Jobs& jobs,
                       QWidget* parent);

    /// Runs the file.
    void survey(const QString& file);
    void accept() override;

private:
    void list(const QString& file, const std::vector<ModelInCode>& models);

    Snapshot m_network;
    ModelBuilder& m_builder;
    Jobs& m_jobs;
    NewestJob m_job;
    QComboBox* m_spec;
    QLineEdit* m_base;
    QLineEdit* m_arguments;
    QLineEdit* m_shapes;
    QTreeWidget* m_models;
    Banner* m_problem;
};

} // namespace moduscope
