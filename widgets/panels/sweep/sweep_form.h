#pragma once

#include "widgets/dialogs/option_field.h"

#include <QWidget>

#include <vector>

class QComboBox;
class QFormLayout;
class QLineEdit;
class QPushButton;

namespace moduscope {

class ModuleSelection;

/// Asks for a sweep's modules, its transform and that transform's options.
class SweepForm : public QWidget {
    Q_OBJECT
public:
    explicit SweepForm(const ModuleSelection& selection, QWidget* parent = nullptr);

    /// Throws Error for a malformed selector or option.
    Step step() const;
    void setCanStart(bool canStart);
    void clearModules();

signals:
    void submitted();

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    const Transform& transform() const;
    void showOptions();

    QLineEdit* m_selector;
    QComboBox* m_op;
    QPushButton* m_start;
    QFormLayout* m_form;
    /// One for each option.
    std::vector<OptionField> m_fields;
};

} // namespace moduscope
