#pragma once

#include "model/diagnosis/class_groups.h"
#include "model/document/class_pair.h"
#include "model/document/indexed_matrix.h"

#include <QWidget>

class QComboBox;
class QLabel;

namespace moduscope {

class ClassFolding;
class MatrixView;
struct Commands;
class Evaluator;
class Jobs;
class Reporter;
class SampleReview;

/// The matrix of the run under review, or that of its entities or of a subset, perhaps folded. Its
/// selection is the cell under review.
class MatrixPanel : public QWidget {
    Q_OBJECT
public:
    MatrixPanel(Evaluator& evaluator, SampleReview& review, ClassFolding& folding, Jobs& jobs,
                Reporter& reporter, const Commands& commands);

private:
    QWidget* createGrouping();
    void refresh();
    void showMatrix(const IndexedMatrixPtr& matrix);
    void chooseCell();
    /// The cell under review in the matrix as it is shown.
    std::optional<ClassPair> shownCell() const;
    /// The closed ones of the selected cell.
    std::vector<Strings> selectedGroups() const;

    Evaluator& m_evaluator;
    SampleReview& m_review;
    ClassFolding& m_folding;
    MatrixView* m_view;
    QLabel* m_note;
    QComboBox* m_grouping;
    QAction* m_open;
    QAction* m_close;
    IndexedMatrixPtr m_unfolded;
    /// Empty unless the matrix is folded.
    std::vector<FoldedMatrix::Entry> m_entries;
};

} // namespace moduscope
