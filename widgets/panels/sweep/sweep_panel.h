#pragma once

#include "model/document/sweeper.h"

#include <QWidget>

#include <optional>

class QLabel;
class QPushButton;
class QTableView;

namespace moduscope {

class Banner;
class HeadMap;
class NextStep;
class SortedTable;
class SweepForm;
class SweepPlot;
struct Commands;
class DataSource;
class Document;
class Evaluator;
class ModuleSelection;

/// The sensitivity sweep: what one transform costs at each module, as a plot and a table.
class SweepPanel : public QWidget {
    Q_OBJECT
public:
    SweepPanel(Document& document, ModuleSelection& selection, DataSource& data,
               Evaluator& evaluator, Sweeper& sweeper, const Commands& commands);

private:
    QWidget* createResults();
    void start();
    void choose(size_t index);
    void showSweep();
    void showState();
    void showCurrent();
    void offerNextStep();
    /// The point of the module that has the focus, if it has one yet.
    std::optional<size_t> current() const;

    Document& m_document;
    ModuleSelection& m_selection;
    DataSource& m_data;
    Evaluator& m_evaluator;
    const Commands& m_commands;
    Sweeper& m_sweeper;
    SweepForm* m_form;
    Banner* m_banner;
    NextStep* m_hint;
    QAction* m_start;
    QLabel* m_summary;
    SweepPlot* m_plot;
    HeadMap* m_heads;
    QLabel* m_key;
    SortedTable* m_rows;
    QTableView* m_table;
    QPushButton* m_apply;
    QWidget* m_results;
    /// The table is following the focus, which must not move it.
    bool m_isMarking = false;
    /// The point last chosen, since each head of a module has one.
    size_t m_chosen = 0;
};

} // namespace moduscope
