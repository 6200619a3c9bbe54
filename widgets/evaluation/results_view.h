#pragma once

#include "model/document/evaluation_result.h"

#include <QWidget>

#include <memory>

class QLabel;
class QTabWidget;

namespace moduscope {

class CalibrationPage;
class ClassesPage;
class ComparePage;
class MatrixDisplay;
class MatrixPage;
class ReportTable;
class SortedTable;
class Workspace;

/// The run under review: its summary, and a tab for each way of looking at it.
class ResultsView : public QWidget {
    Q_OBJECT
public:
    explicit ResultsView(Workspace& workspace, QWidget* parent = nullptr);

    void showComparison();

signals:
    void sampleChosen(const moduscope::RunPtr& run, int64_t sample);

private:
    QWidget* createEntityReport();
    void showRun();
    void showSummary();
    void showChange();
    std::shared_ptr<const MatrixDisplay> displayInView() const;

    Workspace& m_workspace;
    QLabel* m_summary;
    QLabel* m_details;
    QLabel* m_change;
    QTabWidget* m_tabs;
    MatrixPage* m_matrix;
    ClassesPage* m_classes;
    MatrixPage* m_entities;
    ReportTable* m_entityReport;
    QLabel* m_entitySummary;
    CalibrationPage* m_calibration;
    ComparePage* m_compare;
    SortedTable* m_unreadable;
};

} // namespace moduscope
