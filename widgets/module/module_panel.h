#pragma once

#include <QWidget>

class QLabel;
class QTabWidget;
class QTableView;

namespace moduscope {

class ComparisonView;
class TensorTableModel;
class Workspace;

/// The focused node's facts, the lists that lead to a tensor, and that tensor's portrait.
class ModulePanel : public QWidget {
    Q_OBJECT

public:
    explicit ModulePanel(Workspace& workspace, QWidget* parent = nullptr);

    /// Asks for the file to compare the weights with.
    void compare();

signals:
    /// The user wants another network of the same file.
    void keyRequested(const QString& key);

private:
    void showTensors();
    void toggleTensor();
    void showCurrentTensor();
    void showCounts();

    Workspace& m_workspace;
    TensorTableModel* m_tensors;
    QTableView* m_table;
    QLabel* m_hint;
    QTabWidget* m_lists;
    ComparisonView* m_comparison;
};

} // namespace moduscope
