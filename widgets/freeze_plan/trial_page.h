#pragma once

#include "model/document/tuner.h"

#include <QWidget>

class QLabel;
class QPushButton;
class QTableView;

namespace moduscope {

class Banner;
class LossPlot;
class PlanSettings;
class TextTableModel;
class TrialForm;
class Workspace;

/// Trials of fine-tuning: the form, the loss curves, and the finished ones to keep or compare.
class TrialPage : public QWidget {
    Q_OBJECT
public:
    TrialPage(Workspace& workspace, PlanSettings& settings, QWidget* parent = nullptr);

signals:
    void comparisonRequested();

protected:
    void showEvent(QShowEvent* event) override;

private:
    QWidget* createResults();
    void start();
    void compare();
    void showLosses();
    void showTrials();
    void listTrials();
    void showState();
    QString hintText() const;
    QString summaryText() const;
    /// The selected one. Null if there is none.
    const TuningTrial* current() const;

    Workspace& m_workspace;
    PlanSettings& m_settings;
    Tuner& m_tuner;
    TrialForm* m_form;
    QLabel* m_regularisers;
    Banner* m_banner;
    QLabel* m_hint;
    QLabel* m_summary;
    LossPlot* m_plot;
    TextTableModel* m_rows;
    QTableView* m_table;
    QLabel* m_keepNote;
    QPushButton* m_keep;
    QPushButton* m_discard;
    QPushButton* m_compare;
    QWidget* m_results;
    size_t m_current = 0;
};

} // namespace moduscope
