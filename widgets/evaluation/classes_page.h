#pragma once

#include "model/document/evaluation_result.h"
#include "model/document/jobs.h"
#include "model/eval/metrics/curves.h"

#include <QSplitter>

#include <memory>
#include <optional>

class QLabel;
class QTableView;

namespace moduscope {

class ReportTable;
class UnitPlot;

/// The report, and the selected class's precision-recall and ROC curves.
class ClassesPage : public QSplitter {
    Q_OBJECT
public:
    explicit ClassesPage(Jobs& jobs, QWidget* parent = nullptr);

    /// The selected class stays, if the run has it. Null lets go of the last run.
    void setRun(const RunPtr& run);

signals:
    /// By a double click or Enter. It is an index into the matrix.
    void classActivated(size_t index);

private:
    void chooseClass(size_t index);
    void showCurves(const std::shared_ptr<const Curves>& curves);
    void showHint(const QString& hint);

    Jobs& m_jobs;
    NewestJob m_job;
    RunPtr m_run;
    std::optional<int64_t> m_classId;
    ReportTable* m_report;
    QTableView* m_table;
    QLabel* m_caption;
    QLabel* m_hint;
    UnitPlot* m_precision;
    UnitPlot* m_roc;
};

} // namespace moduscope
