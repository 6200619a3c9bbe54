#pragma once

#include <QWidget>

class QLabel;
class QTableView;

namespace moduscope {

class SortedTable;
class Baseline;
class Evaluator;
class LiveEvaluation;

/// The figures of the run under review, how it was made, and how it differs from its baseline.
class RunSummary : public QWidget {
    Q_OBJECT
public:
    RunSummary(Evaluator& evaluator, LiveEvaluation& live, Baseline& baseline);

private:
    void showRun();
    void showChange();

    Evaluator& m_evaluator;
    LiveEvaluation& m_live;
    Baseline& m_baseline;
    QLabel* m_accuracy;
    QLabel* m_summary;
    QLabel* m_details;
    QLabel* m_change;
    QLabel* m_notes;
    SortedTable* m_unreadable;
    QTableView* m_unreadableView;
};

} // namespace moduscope
