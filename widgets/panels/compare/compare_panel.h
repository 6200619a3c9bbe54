#pragma once

#include "model/document/baseline.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QPushButton;
class QTableView;

namespace moduscope {

class MatrixView;
class NextStep;
class SortedTable;
struct Commands;
class Evaluator;
class Jobs;
class Reporter;
class SampleReview;

/// What changed from the baseline to the run under review.
class ComparePanel : public QWidget {
    Q_OBJECT
public:
    ComparePanel(Evaluator& evaluator, Baseline& baseline, SampleReview& review, Jobs& jobs,
                 Reporter& reporter, const Commands& commands);

private:
    void listRuns();
    void showChanges();
    void showCounts();
    /// Has the fixed or the broken samples of the selected cell listed.
    void listSamples(bool areFixed);

    Evaluator& m_evaluator;
    Baseline& m_baseline;
    SampleReview& m_review;
    const Commands& m_commands;
    QComboBox* m_before;
    QComboBox* m_after;
    QLabel* m_verdict;
    NextStep* m_hint;
    SortedTable* m_classes;
    QTableView* m_classTable;
    QPushButton* m_hurt;
    QPushButton* m_fixed;
    QPushButton* m_broken;
    QPushButton* m_showAll;
    MatrixView* m_view;
};

} // namespace moduscope
