#pragma once

#include "model/document/evaluation_result.h"

#include <QWidget>

class QCheckBox;
class QLabel;
class QPushButton;

namespace moduscope {

class Banner;
class RunSummary;
class Baseline;
struct Commands;
class DataSource;
class Document;
class Evaluator;
class LiveEvaluation;
class ScratchFolder;

/// The data, the controls that evaluate on it, and the figures of the run under review.
class EvaluationPanel : public QWidget {
    Q_OBJECT
public:
    EvaluationPanel(Document& document, DataSource& data, Evaluator& evaluator,
                    LiveEvaluation& live, Baseline& baseline, const ScratchFolder& scratch,
                    const Commands& commands);

private:
    void createLayout();
    void showData();
    void showState();

    Document& m_document;
    DataSource& m_data;
    Evaluator& m_evaluator;
    LiveEvaluation& m_live;
    const ScratchFolder& m_scratch;
    const Commands& m_commands;
    RunSummary* m_summary;
    QPushButton* m_save;
    QLabel* m_imported;
    QPushButton* m_importSettings;
    Banner* m_warnings;
    /// All that is of use only with a model that runs.
    QWidget* m_dataPart;
    QLabel* m_dataName;
    QLabel* m_notes;
    Banner* m_obstacle;
    QPushButton* m_mapLabels;
    QPushButton* m_newHead;
    QPushButton* m_chooseFolder;
    QPushButton* m_chooseFile;
    QPushButton* m_evaluate;
    QCheckBox* m_liveBox;
    QPushButton* m_keep;
};

} // namespace moduscope
