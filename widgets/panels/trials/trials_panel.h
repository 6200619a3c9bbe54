#pragma once

#include "model/document/tuner.h"

#include <QWidget>

class QLabel;
class QPushButton;
class QTableView;

namespace moduscope {

class Banner;
class LossPlot;
class NextStep;
class TextTableModel;
class TrialForm;
class Baseline;
struct Commands;
class DataSource;
class Document;
class Evaluator;
class TuningSettings;

/// Trials of fine-tuning: the form, the loss curves, and the finished ones to keep or compare.
class TrialsPanel : public QWidget {
    Q_OBJECT
public:
    TrialsPanel(Document& document, DataSource& data, Evaluator& evaluator, Baseline& baseline,
                TuningSettings& settings, Tuner& tuner, const Commands& commands);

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
    void offerNextStep();
    QString summaryText() const;
    /// The selected one. Null if there is none.
    const TuningTrial* current() const;

    Document& m_document;
    DataSource& m_data;
    Evaluator& m_evaluator;
    Baseline& m_baseline;
    TuningSettings& m_settings;
    const Commands& m_commands;

    Tuner& m_tuner;
    TrialForm* m_form;
    QLabel* m_regularisers;
    Banner* m_banner;
    NextStep* m_hint;
    QAction* m_start;
    QAction* m_newHead;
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
