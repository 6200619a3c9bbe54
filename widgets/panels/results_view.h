#pragma once

#include "model/document/evaluator.h"

#include <QWidget>

class QCheckBox;
class QLabel;

namespace moduscope {

class ConfusionPlot;
class TextTableModel;

/// One evaluation: the confusion matrix beside the report.
class ResultsView : public QWidget {
    Q_OBJECT
public:
    explicit ResultsView(Reporter& reporter, QWidget* parent = nullptr);

    void setResult(const std::shared_ptr<const EvaluationResult>& result);
    /// Marks the result as no longer that of the model and data shown.
    void setStale(bool stale);

private:
    void showMatrix();
    void saveMatrix(const QString& folder);

    Reporter& m_reporter;
    std::shared_ptr<const EvaluationResult> m_result;
    QLabel* m_summary;
    QCheckBox* m_normalize;
    ConfusionPlot* m_plot;
    TextTableModel* m_report;
};

} // namespace moduscope
