#pragma once

#include <QWidget>

class QTabWidget;
class QTableView;

namespace moduscope {

class ComparisonView;
class NextStep;
class TensorTableModel;
struct Commands;
class Comparer;
class Document;
class HealthCheck;
class ModuleSelection;
class TensorInspector;

/// The lists that lead to a tensor, and that tensor's portrait.
class WeightsPanel : public QWidget {
    Q_OBJECT

public:
    WeightsPanel(Document& document, ModuleSelection& selection, TensorInspector& tensors,
                 HealthCheck& health, Comparer& comparer, const Commands& commands);

    void showComparison();

private:
    void showTensors();
    void toggleTensor();
    void showCurrentTensor();
    void showCounts();

    Document& m_document;
    ModuleSelection& m_selection;
    TensorInspector& m_tensors;
    HealthCheck& m_health;
    const Commands& m_commands;
    TensorTableModel* m_rows;
    QTableView* m_table;
    NextStep* m_hint;
    QTabWidget* m_lists;
    ComparisonView* m_comparison;
};

} // namespace moduscope
