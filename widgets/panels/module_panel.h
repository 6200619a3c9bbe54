#pragma once

#include <QWidget>

class QLabel;

namespace moduscope {

class TextTableModel;
class Workspace;

/// The focused node's class and the tensors at and below it.
class ModulePanel : public QWidget {
    Q_OBJECT
public:
    explicit ModulePanel(Workspace& workspace, QWidget* parent = nullptr);

private:
    void refresh();

    Workspace& m_workspace;
    QLabel* m_title;
    QLabel* m_facts;
    TextTableModel* m_tensors;
    QWidget* m_table;
    QLabel* m_hint;
};

} // namespace moduscope
