#pragma once

#include "model/document/cut_meter.h"
#include "model/document/module_selection.h"

#include <QWidget>

class QLabel;
class QPushButton;
class QTableView;

namespace moduscope {

class ConfusionPlot;
class ProbePlot;
class TextTableModel;

/// A study: its suggestion, its curve, one probe's matrix, the cost of each cut, and the edits that
/// follow.
class ProbeResults : public QWidget {
    Q_OBJECT
public:
    ProbeResults(Document& document, ModuleSelection& selection, Prober& prober, CutMeter& meter,
                 QWidget* parent = nullptr);

private:
    void createLayout();
    void showStudy();
    void showCosts();
    void showState();
    /// These take a row of the table, whose first is of no probe.
    void showRow(int row);
    void choose(int row);

    Document& m_document;
    ModuleSelection& m_selection;
    Prober& m_prober;
    CutMeter& m_meter;
    QLabel* m_suggestion;
    QPushButton* m_apply;
    ProbePlot* m_plot;
    QLabel* m_matrixTitle;
    ConfusionPlot* m_matrix;
    TextTableModel* m_rows;
    QTableView* m_table;
    QLabel* m_caption;
    QPushButton* m_measure;
    QPushButton* m_freeze;
    QPushButton* m_newHead;
    QPushButton* m_install;
    int m_row = 0;
    /// The table is being set from here, which is no choice of the user's.
    bool m_isMarking = false;
};

} // namespace moduscope
