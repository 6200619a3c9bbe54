#pragma once

#include "model/document/evaluation_result.h"
#include "model/eval/metrics/curves.h"

#include <memory>
#include <optional>

#include <QWidget>

class QLabel;
class QSplitter;
class QTableView;

namespace moduscope {

class ReportTable;
class UnitPlot;
class ClassCurves;
struct Commands;
class Evaluator;
class SampleReview;

/// The report, and the selected class's precision-recall and ROC curves.
class ClassesPanel : public QWidget {
    Q_OBJECT
public:
    ClassesPanel(Evaluator& evaluator, ClassCurves& curves, SampleReview& review,
                 const Commands& commands);

private:
    void showReport();
    void showChosenClass();
    void chooseClass(size_t index);
    void showCurves(const std::shared_ptr<const Curves>& curves);
    void showHint(const QString& hint);

    Evaluator& m_evaluator;
    ClassCurves& m_curves;
    SampleReview& m_review;
    const Commands& m_commands;
    /// What the table lists.
    std::weak_ptr<const IndexedMatrix> m_listed;
    QLabel* m_entitySummary;
    ReportTable* m_report;
    QTableView* m_table;
    QSplitter* m_both;
    QLabel* m_caption;
    QLabel* m_counts;
    QLabel* m_hint;
    UnitPlot* m_precision;
    UnitPlot* m_roc;
};

} // namespace moduscope
