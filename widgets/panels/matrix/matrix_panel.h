#pragma once

#include <QWidget>

namespace moduscope {

class MatrixView;
struct Commands;
class Evaluator;
class Jobs;
class Reporter;
class SampleReview;

/// The matrix of the run under review, or that of its entities. Its selection is the cell under
/// review.
class MatrixPanel : public QWidget {
    Q_OBJECT
public:
    MatrixPanel(Evaluator& evaluator, SampleReview& review, Jobs& jobs, Reporter& reporter,
                const Commands& commands);

private:
    void refresh();

    Evaluator& m_evaluator;
    SampleReview& m_review;
    const Commands& m_commands;
    MatrixView* m_view;
};

} // namespace moduscope
