#pragma once

#include "model/document/baseline.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QPushButton;
class QTabWidget;

namespace moduscope {

class ConfusionPlot;
class MatrixView;
class SampleList;
class SortedTable;
class Workspace;

/// What changed from the baseline to the run under review.
class ComparePage : public QWidget {
    Q_OBJECT
public:
    explicit ComparePage(Workspace& workspace, QWidget* parent = nullptr);

    /// Null unless it shows a difference.
    ConfusionPlot* plot() const;

signals:
    void sampleChosen(const moduscope::RunPtr& run, int64_t sample);

private:
    void listRuns();
    void showChanges();
    void listSamples();

    Evaluator& m_evaluator;
    Baseline& m_baseline;
    QComboBox* m_before;
    QComboBox* m_after;
    QLabel* m_verdict;
    QLabel* m_hint;
    SortedTable* m_classes;
    SampleList* m_fixed;
    SampleList* m_broken;
    QTabWidget* m_details;
    QPushButton* m_showAll;
    MatrixView* m_view;
};

} // namespace moduscope
