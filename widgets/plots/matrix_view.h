#pragma once

#include "model/document/indexed_matrix.h"
#include "model/document/sample_review.h"
#include "widgets/plots/matrix_figure.h"

#include <QSplitter>

#include <vector>

class QLabel;
class QLineEdit;
class QTableView;

namespace moduscope {

class ConfusionPlot;
class MatrixControls;
class SortedTable;

/// A matrix at full height. Beside it are its controls, a search and the ranked confusions.
class MatrixView : public QSplitter {
    Q_OBJECT
public:
    /// The plot gets `name`. `rankHeader` says what the ranked cells hold. `other` shares their
    /// place
    /// as a second tab.
    MatrixView(const char* name, const QString& rankHeader, Jobs& jobs, Reporter& reporter,
               QWidget* other = nullptr);

    /// Below the controls.
    void addControl(QWidget* control);
    void setMatrix(const IndexedMatrixPtr& matrix);
    ConfusionPlot& plot() const { return *m_plot; }

    /// The selection, by class ids.
    std::optional<ClassPair> cell() const;
    /// Without a signal.
    void setCell(const std::optional<ClassPair>& cell);

signals:
    /// The user has selected another cell, or none.
    void cellChosen();

private:
    void save(MatrixFormat format);
    void search();
    void jumpToNextMatch();
    void markRankedRow();

    Jobs& m_jobs;
    Reporter& m_reporter;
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
    bool m_isSettingCell = false;
};

} // namespace moduscope
