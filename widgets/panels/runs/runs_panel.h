#pragma once

#include <QWidget>

class QTableView;

namespace moduscope {

class Evaluator;
class SortedTable;

/// All runs, with what each was made from. Selecting one puts it under review.
class RunsPanel : public QWidget {
    Q_OBJECT
public:
    explicit RunsPanel(Evaluator& evaluator, QWidget* parent = nullptr);

private:
    void listRuns();
    void markReviewed();

    Evaluator& m_evaluator;
    SortedTable* m_runs;
    QTableView* m_table;
};

} // namespace moduscope
