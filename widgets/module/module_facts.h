#pragma once

#include <QWidget>

class QFormLayout;
class QLabel;

namespace moduscope {

class Workspace;

/// The focused node's class, hyperparameters, shapes, FLOPs, memory and source line.
class ModuleFacts : public QWidget {
    Q_OBJECT

public:
    explicit ModuleFacts(Workspace& workspace, QWidget* parent = nullptr);

private:
    QLabel* addFact(const QString& title, const char* name);
    /// An empty text hides the row.
    void setFact(QLabel* label, const QString& text, const QString& toolTip = {});
    void refresh();

    Workspace& m_workspace;
    QFormLayout* m_form;
    QLabel* m_title;
    QLabel* m_class;
    QLabel* m_shapes;
    QLabel* m_flops;
    QLabel* m_size;
    QLabel* m_source;
};

} // namespace moduscope
