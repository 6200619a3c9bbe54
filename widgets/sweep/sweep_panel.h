#pragma once

#include "model/document/sweeper.h"

#include <QWidget>

#include <optional>

class QLabel;
class QPushButton;
class QTableView;

namespace moduscope {

class Banner;
class SortedTable;
class SweepForm;
class SweepPlot;
class TreePanel;
class Workspace;

/// The sensitivity sweep: what one transform costs at each module, as a plot and a table.
class SweepPanel : public QWidget {
    Q_OBJECT
public:
    SweepPanel(Workspace& workspace, TreePanel& tree, QWidget* parent = nullptr);

private:
    QWidget* createResults();
    void start();
    void choose(size_t index);
    void showSweep();
    void showState();
    void showCurrent();
    QString hintText() const;
    /// The point of the module that has the focus, if it has one yet.
    std::optional<size_t> current() const;

    Workspace& m_workspace;
    TreePanel& m_tree;
    Sweeper& m_sweeper;
    SweepForm* m_form;
    Banner* m_banner;
    QLabel* m_hint;
    QLabel* m_summary;
    SweepPlot* m_plot;
    SortedTable* m_rows;
    QTableView* m_table;
    QPushButton* m_apply;
    QWidget* m_results;
    /// The table is following the focus, which must not move it.
    bool m_isMarking = false;
};

} // namespace moduscope
