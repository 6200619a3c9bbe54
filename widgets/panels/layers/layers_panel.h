#pragma once

#include "model/document/layer_study.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QSpinBox;
class QStackedWidget;
class QTabBar;

namespace moduscope {

class Banner;
class LayerPlot;
class NextStep;
class RemarkLine;
struct Commands;
class DataSource;
class Document;
class ModuleSelection;

/// Answers across layers: one quantity at a time along execution order, on the current sample.
class LayersPanel : public QWidget {
    Q_OBJECT
public:
    LayersPanel(Document& document, ModuleSelection& selection, DataSource& data,
                LayerStudy& layers, const Commands& commands);

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    QLayout* createControls();
    void ask();
    void showAnswer();
    void showFocus();
    void choose(const QString& path);
    void offerNextStep();

    Document& m_document;
    ModuleSelection& m_selection;
    DataSource& m_data;
    const Commands& m_commands;
    LayerStudy& m_study;
    QTabBar* m_measures;
    QComboBox* m_comparison;
    QComboBox* m_objective;
    QSpinBox* m_class;
    QLabel* m_sample;
    Banner* m_banner;
    RemarkLine* m_soundness;
    RemarkLine* m_verdict;
    QStackedWidget* m_pages;
    LayerPlot* m_plot;
    NextStep* m_hint;
    QLabel* m_details;
};

} // namespace moduscope
