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
class RemarkLine;
class TreePanel;
class Workspace;

/// Answers across layers: one quantity at a time along execution order, on the current sample.
class LayersPanel : public QWidget {
    Q_OBJECT
public:
    LayersPanel(Workspace& workspace, TreePanel& tree, QWidget* parent = nullptr);

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    QLayout* createControls();
    void ask();
    void showAnswer();
    void showFocus();
    void choose(const QString& path);
    QString hint() const;

    Workspace& m_workspace;
    TreePanel& m_tree;
    LayerStudy m_study;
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
    QLabel* m_hint;
    QLabel* m_details;
};

} // namespace moduscope
