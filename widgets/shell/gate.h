#pragma once

#include "widgets/shell/panel_registry.h"

#include <QWidget>

namespace moduscope {

class NextStep;

/// Holds a panel, which it makes when that is first shown. While the panel lacks what it needs, it
/// offers the next step instead.
class Gate : public QWidget {
    Q_OBJECT
public:
    Gate(const PanelType& type, Workspace& workspace, const Commands& commands);

    /// Makes it if need be. Null until its need has first been met.
    QWidget* panel();
    /// Whether showing it would make the panel.
    bool awaitsPanel() const { return m_panel == nullptr && isSatisfied(); }
    /// False for a panel of text models while another kind of model is open.
    bool suitsModel() const;
    /// The least height, where QScrollArea expects the preferred one.
    int heightForWidth(int width) const override;

protected:
    void showEvent(QShowEvent* event) override;

private:
    bool isSatisfied() const;
    void refresh();
    void offerModel();
    void offerBuild();
    void offerRun();

    const PanelType& m_type;
    Workspace& m_workspace;
    const Commands& m_commands;
    NextStep* m_next;
    QAction* m_earlierRuns;
    QAction* m_build;
    /// The one answer to a question that keeps the model from being built.
    QAction* m_answer;
    QWidget* m_panel = nullptr;
};

} // namespace moduscope
