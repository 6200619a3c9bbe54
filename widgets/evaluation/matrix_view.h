#pragma once

#include "model/document/indexed_matrix.h"

#include <QSplitter>

#include <vector>

class QLabel;
class QLineEdit;
class QTableView;

namespace moduscope {

class ConfusionPlot;
class MatrixControls;
class SortedTable;

/// A matrix at full height. Beside it are its controls, a search, the ranked confusions and a
/// widget of the owner's that says more about the selected cell.
class MatrixView : public QSplitter {
    Q_OBJECT
public:
    /// The plot gets `name`. `rankHeader` says what the ranked cells hold.
    MatrixView(const char* name, const QString& rankHeader, QWidget* detail,
               QWidget* parent = nullptr);

    void setMatrix(const IndexedMatrixPtr& matrix);
    ConfusionPlot& plot() const { return *m_plot; }

signals:
    /// The plot's selection, or the matrix under it, is another.
    void cellChanged();

private:
    void search();
    void jumpToNextMatch();
    void markRankedRow();

    IndexedMatrixPtr m_matrix;
    ConfusionPlot* m_plot;
    MatrixControls* m_controls;
    QLineEdit* m_search;
    QLabel* m_found;
    SortedTable* m_ranking;
    QTableView* m_rankingView;
    /// The classes that the search has found, the best first, and how often Enter has moved on.
    std::vector<size_t> m_matches;
    size_t m_jumps = 0;
    /// The items of the ranking.
    std::vector<Confusion> m_ranked;
    bool m_isMarking = false;
};

} // namespace moduscope
