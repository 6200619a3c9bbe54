#pragma once

#include <QWidget>

class QComboBox;
class QTableView;

namespace moduscope {

class Banner;
class Evaluator;
class RunCosts;
class Shrinker;
class SortedTable;
class TradePlot;

/// Size, latency and accuracy of all runs side by side, and the search for a better trade.
class CostsPanel : public QWidget {
    Q_OBJECT
public:
    CostsPanel(Evaluator& evaluator, RunCosts& costs, Shrinker& shrinker);

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    void listCosts();
    void plotCosts();

    Evaluator& m_evaluator;
    RunCosts& m_costs;
    SortedTable* m_rows;
    QTableView* m_table;
    QComboBox* m_axis;
    TradePlot* m_plot;
    Banner* m_banner;
};

} // namespace moduscope
